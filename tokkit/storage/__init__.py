"""Choosing, fetching and writing a tokenizer's files."""

HUB_SCHEME = "hf://"
