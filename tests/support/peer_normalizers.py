"""Runs one of tokenizers' normalizers alone, on 0.23 and on 1.0."""

import tokenizers

IS_1 = int(tokenizers.__version__.split(".")[0]) >= 1


def run_normalizer(normalizer):
    """A function from text to normalized text."""
    if not IS_1:
        return normalizer.normalize_str
    # 1.0 has no `normalize_str`, so read the text back from a model whose ids are bytes.
    vocab = {f"<0x{byte:02X}>": byte for byte in range(256)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocab, [], byte_fallback=True))
    tokenizer.normalizer = normalizer
    compiled = tokenizer.compile()
    return lambda text: bytes(list(compiled.encode(text).ids)).decode()
