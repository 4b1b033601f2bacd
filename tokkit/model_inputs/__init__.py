"""Ids as a model takes them: truncated, in windows, inside the template, and padded."""
