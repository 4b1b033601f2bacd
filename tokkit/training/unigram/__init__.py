"""Unigram training: seeds, EM, and pruning by loss. docs/reference/unigram.md tells the method."""
