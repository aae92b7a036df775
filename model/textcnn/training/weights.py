"""A model's parameters in float32, as training leaves them. Export turns them into int8."""

from dataclasses import dataclass

import numpy as np

from textcnn.artifact.sections import NetworkSection, as_floats
from textcnn.base.arrays import Array1d, Array2d, Array3d, Keys1d


@dataclass(frozen=True, eq=False)
class NetworkWeights:
    widths: tuple[int, ...]
    embedding: Array2d[np.float32]  # (vocabulary, dim)
    filters: Array3d[np.float32]  # (sum of widths, filters, dim)
    filter_bias: Array2d[np.float32]  # (widths, filters)
    output: Array2d[np.float32]  # (classes, fields * widths * filters)
    bias: Array1d[np.float32]  # (classes,)

    @classmethod
    def of(cls, network: NetworkSection) -> "NetworkWeights":
        """The weights of an exported network, for training to continue from."""
        return cls(
            network.widths,
            as_floats(network.embedding, network.embedding_scale),
            as_floats(network.filters, network.filters_scale),
            network.filter_bias,
            as_floats(network.output, network.output_scale),
            network.bias,
        )


@dataclass(frozen=True, eq=False)
class NgramWeights:
    """As in `NgramSection`, the first n-grams have a row of weights, and the others list some."""

    keys: Keys1d  # (ngrams,)
    idf: Array1d[np.float32]  # (ngrams,)
    weights: Array2d[np.float32]  # (first ngrams, classes)
    sizes: Array1d[np.uint8]  # (other ngrams,)
    listed_classes: Array1d[np.uint16]  # (sum of sizes,)
    listed_weights: Array1d[np.float32]  # (sum of sizes,)
    rest: Array1d[np.float32]  # (other ngrams,)


@dataclass(frozen=True, eq=False)
class Weights:
    """Every head, with its share of the logits multiplied in."""

    network: NetworkWeights
    ngrams: NgramWeights
    word_network: NetworkWeights | None
