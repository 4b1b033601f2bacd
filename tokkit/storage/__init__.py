"""Choosing, fetching and writing a tokenizer's files."""
