"""From tokenizer.json to a spec."""
