"""Pretrained word vectors: fetching them, and reading each kind of source."""
