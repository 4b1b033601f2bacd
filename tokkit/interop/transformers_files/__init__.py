"""The files that transformers keeps beside a tokenizer: reading, applying and writing them."""
