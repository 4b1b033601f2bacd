"""A tokenizer in the clothes of another library."""
