"""Restates a spec in sentencepiece's stages, or out of them, and names what that changes."""
