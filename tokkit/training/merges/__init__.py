"""Learns merges from word counts."""
