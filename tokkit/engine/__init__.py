"""The `native` and `reference` backends."""
