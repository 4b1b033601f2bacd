"""The largest inputs that tokkit takes. docs/reference/limits.md explains each."""

MAX_TEXT_CHARACTERS = 1 << 28
MAX_VOCAB_SIZE = 1 << 24
"""The most ids that a tokenizer may have."""
MAX_TOKENIZER_FILE_BYTES = 1 << 29
MAX_UNUSED_IDS = 1 << 20
MAX_STAGES = 256
MAX_GROWTH = 256
MAX_NESTING = 32
"""How deep sequences of stages may nest in a file."""
MAX_CORPUS_BYTES = 1 << 56  # however a normalizer expands them, counts then fit in 64 bits
MAX_MERGE_SYMBOLS = (1 << 31) - 2
MAX_UNIGRAM_CHARACTERS = (1 << 32) - 2
MAX_CHAT_CHARACTERS = 1 << 26
MAX_CHAT_SECONDS = 10
MAX_EXPLAINED_CHARACTERS = 10_000
MAX_EXPLAINED_PATHS = 100
MAX_NGRAM_ORDER = 100
MAX_VECTOR_DIMENSIONS = 10_000
MAX_GLOVE_PAIRS = 64_000_000
