"""Runs a tokenizer for a check, whatever goes wrong in it."""
