"""Normalising, tokenising with offsets, and the vocabulary."""
