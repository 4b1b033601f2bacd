"""What any part may need, and knows no tokenizer: arguments, files, limits, the kernel loader."""
