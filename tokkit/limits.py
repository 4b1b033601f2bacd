"""The largest inputs that tokkit takes."""

MAX_VOCAB_SIZE = 1 << 24
MAX_TOKENIZER_FILE_BYTES = 1 << 29
MAX_STAGES = 256
MAX_NESTING = 32
