"""One interface to train, run, convert and cross-check tokenizers."""
