"""Runs and trains through the library."""
