"""Packed folders of ids."""
