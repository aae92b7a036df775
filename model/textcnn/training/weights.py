"""A model's parameters in float32, as training leaves them. Export turns them into int8."""

from dataclasses import dataclass

import numpy as np

from textcnn.artifact.sections import Model, as_floats
from textcnn.base.arrays import Array1d, Array2d, Array3d, Keys1d


@dataclass(frozen=True, eq=False)
class Weights:
    """logits = bias + output . pooled + sum(ngram_weights) / sqrt(sum(ngram_idf ** 2))

    Both sums run over the distinct n-grams of a text that are among `ngram_keys`.
    """

    widths: tuple[int, ...]
    embedding: Array2d[np.float32]  # (vocabulary, dim)
    filters: Array3d[np.float32]  # (sum of widths, filters, dim)
    filter_bias: Array2d[np.float32]  # (widths, filters)
    output: Array2d[np.float32]  # (classes, widths * filters)
    bias: Array1d[np.float32]  # (classes,)
    ngram_keys: Keys1d  # (ngrams,)
    ngram_idf: Array1d[np.float32]  # (ngrams,)
    ngram_weights: Array2d[np.float32]  # (ngrams, classes)

    @classmethod
    def of(cls, model: Model) -> "Weights":
        """The weights of an exported model, for training to continue from."""
        network, ngrams = model.network, model.ngrams
        return cls(
            network.widths,
            as_floats(network.embedding, network.embedding_scale),
            as_floats(network.filters, network.filters_scale),
            network.filter_bias,
            as_floats(network.output, network.output_scale),
            network.bias,
            ngrams.keys,
            ngrams.idf.astype(np.float32),
            as_floats(ngrams.weights, ngrams.weights_scale),
        )
