"""A model's parameters, in float32 as training leaves them and in int8 as a file stores them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from textcnn.arrays import Array

_INT8 = ("embedding", "filters", "output", "ngram_weights")


@dataclass(frozen=True)
class Weights:
    """logits = bias + output . pooled + sum(ngram_weights) / sqrt(sum(ngram_idf ** 2))

    Both sums run over the distinct n-grams of a text that are among `ngram_keys`.
    """

    embedding: Array  # (vocabulary, dim)
    filters: Array  # (sum of widths, filters, dim)
    filter_bias: Array  # (widths, filters)
    output: Array  # (classes, widths * filters)
    bias: Array  # (classes,)
    ngram_keys: Array  # (ngrams,) uint32
    ngram_idf: Array  # (ngrams,)
    ngram_weights: Array  # (ngrams, classes)

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def quantise(self) -> dict[str, Array]:
        """Each matrix as int8, with a float16 scale for each row under `NAME_scale`."""
        stored = self.arrays()
        stored["ngram_idf"] = self.ngram_idf.astype(np.float16)
        for name in _INT8:
            largest = np.abs(stored[name]).max(-1, keepdims=True)
            scale = np.maximum(largest / 127, 1e-7).astype(np.float16)
            stored[name] = np.rint(stored[name] / scale).clip(-127, 127).astype(np.int8)
            stored[f"{name}_scale"] = scale
        return stored

    @classmethod
    def dequantise(cls, stored: Mapping[str, Array]) -> "Weights":
        arrays = {field.name: stored[field.name] for field in fields(cls)}
        arrays["ngram_idf"] = arrays["ngram_idf"].astype(np.float32)
        for name in _INT8:
            arrays[name] = stored[name] * stored[f"{name}_scale"].astype(np.float32)
        return cls(**arrays)
