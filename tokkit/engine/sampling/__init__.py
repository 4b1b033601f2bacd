"""Subword regularisation: other segmentations of a text than the best one."""
