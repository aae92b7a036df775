"""The linear head on n-grams."""
