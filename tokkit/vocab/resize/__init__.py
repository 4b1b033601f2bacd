"""Extending and pruning."""
