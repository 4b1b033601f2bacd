"""A transformers tokenizer whose hot calls run on tokkit.

The object keeps its real `tokenizers.Tokenizer`, here called the backend, which defines every
result. tokkit runs a copy of it, and hands back each call that it cannot answer exactly.
"""
