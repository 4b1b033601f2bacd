"""Unigram training: seeds, EM, and pruning by loss. docs/unigram.md tells the method."""
