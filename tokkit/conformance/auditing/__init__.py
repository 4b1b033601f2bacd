"""`tokkit.audit`: every copy of a model's tokenizer held to one answer, and advice."""
