"""The largest inputs that tokkit takes. docs/limits.md explains each."""

MAX_TEXT_CHARACTERS = 1 << 28
MAX_VOCAB_SIZE = 1 << 24
MAX_TOKENIZER_FILE_BYTES = 1 << 29
MAX_STAGES = 256
MAX_NESTING = 32
MAX_UNIGRAM_CHARACTERS = (1 << 32) - 2
