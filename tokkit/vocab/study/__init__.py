"""Comparing and explaining."""
