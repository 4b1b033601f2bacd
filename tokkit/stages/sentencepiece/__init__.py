"""The stages that follow sentencepiece's rules."""
