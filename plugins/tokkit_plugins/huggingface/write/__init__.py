"""From a spec to tokenizer.json."""
