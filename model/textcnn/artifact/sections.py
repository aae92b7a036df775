"""What a model consists of, whatever format it was stored in. docs/model-file.md has the layout.

A field's name here is its name in the file, and its type is checked when the file is read.
"""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from textcnn.artifact.encoding import JOINED
from textcnn.artifact.provenance import Provenance
from textcnn.base.arrays import (
    AnyArray,
    Array1d,
    Array2d,
    Array3d,
    Bytes1d,
    Keys1d,
    Records1d,
    Shape,
)
from textcnn.labels.policy import Policy
from textcnn.labels.space import LabelSpace
from textcnn.text.shape_rules import ShapeRules
from textcnn.text.tokenizer import Tokenizer
from textcnn.text.unicode_table import UNICODE_VERSION
from textcnn.text.vocabulary import RESERVED

# What monitoring measures of each text. The traffic log holds the same.
TEXT_FEATURES = np.dtype(
    [
        ("characters", np.int32),  # so that a cut at a fixed length shows
        ("tokens", np.int32),
        ("oov_rate", np.float32),
        ("unseen_bigram_rate", np.float32),
        ("script", np.uint8),  # an index into `scripts.SCRIPTS`
        ("damage", np.uint8),  # bits for `damage.DAMAGE`
        ("opening", np.uint16),  # short hashes of the first and the last tokens, to spot a template
        ("closing", np.uint16),
        ("confidence", np.float32),
        ("predicted", np.int16),  # the most probable class; -1 if the text has no known token
    ]
)


@dataclass(frozen=True)
class TextSection:
    """How a text becomes token ids."""

    vocabulary: Annotated[tuple[str, ...], JOINED]  # in id order
    traditional: str  # Han characters, each of which folds to the one at its place in `simplified`
    simplified: str
    rules: ShapeRules
    unicode_version: str = UNICODE_VERSION
    fields: tuple[str, ...] = ()  # the names of the text columns, if there are several

    @classmethod
    def of(
        cls, tokenizer: Tokenizer, vocabulary: list[str], fields: tuple[str, ...]
    ) -> "TextSection":
        table = tokenizer.script_table
        return cls(
            tuple(vocabulary),
            "".join(table),
            "".join(table.values()),
            tokenizer.rules,
            fields=fields,
        )

    def tokenizer(self) -> Tokenizer:
        return Tokenizer(dict(zip(self.traditional, self.simplified, strict=True)), self.rules)


@dataclass(frozen=True, eq=False)
class NetworkSection:
    """The CNN. An int8 row times its scale gives the weights."""

    widths: tuple[int, ...]
    embedding: Array2d[np.int8]  # (vocabulary, dim)
    embedding_scale: Array2d[np.float16]  # (vocabulary, 1)
    filters: Array3d[np.int8]  # (sum of widths, filters, dim)
    filters_scale: Array3d[np.float16]  # (sum of widths, filters, 1)
    filter_bias: Array2d[np.float32]  # (widths, filters)
    output: Array2d[np.int8]  # (classes, fields * widths * filters)
    output_scale: Array2d[np.float16]  # (classes, 1)
    bias: Array1d[np.float32]  # (classes,) of both heads


@dataclass(frozen=True, eq=False)
class NgramSection:
    """The linear head: sum(weights) / sqrt(sum(idf ** 2)), over a text's distinct known n-grams."""

    keys: Keys1d  # (ngrams,)
    idf: Array1d[np.float16]  # (ngrams,)
    weights: Array2d[np.int8]  # (ngrams, classes)
    weights_scale: Array2d[np.float16]  # (ngrams, 1)


@dataclass(frozen=True)
class Calibration:
    temperature: float = 1.0  # The logits are divided by this.


@dataclass(frozen=True, eq=False)
class Probes:
    """Made-up texts, with the tokens and the probabilities that they had at export."""

    texts: tuple[str, ...]
    tokens: tuple[tuple[str, ...], ...]
    probabilities: Array2d[np.float32]  # (texts, classes)


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """The answers for rows that the model had not seen when they were scored."""

    log_probabilities: Array2d[np.float16]  # (rows, classes)
    familiarity: Array1d[np.float32]
    labels: Array1d[np.int16]  # the true ones, from `Task.packed`
    baseline: Array1d[np.int16]  # what the linear baseline answered


@dataclass(frozen=True, eq=False)
class DriftReference:
    held_out: Annotated[Records1d, TEXT_FEATURES]  # of the rows of `HeldOutScores`
    # Of a uniform sample of all rows. Near-duplicates are held out together, so the held-out rows
    # alone can miss a template that is a large part of normal traffic.
    population: Annotated[Records1d, TEXT_FEATURES]
    seen_ngrams: Bytes1d  # a Bloom filter


@dataclass(frozen=True, eq=False)
class TrainingRecord:
    """What `policy`, `compare`, `drift` and `info` need. Predicting needs none of it."""

    held_out: HeldOutScores
    drift_reference: DriftReference
    row_hashes: Keys1d  # sorted, of every training row
    provenance: Provenance


@dataclass(frozen=True, eq=False)
class Model:
    text: TextSection
    labels: LabelSpace
    network: NetworkSection
    ngrams: NgramSection
    calibration: Calibration = field(default_factory=Calibration)
    policy: Policy = field(default_factory=Policy)
    probes: Probes | None = None  # None only while a model is being exported
    record: TrainingRecord | None = None

    def check(self) -> None:
        """Raise ValueError unless the parts fit. The kernels don't check bounds themselves."""
        network, ngrams, text = self.network, self.ngrams, self.text
        _, filters, dim = network.filters.shape
        tokens, classes, slabs = len(set(text.vocabulary)), len(self.labels), sum(network.widths)
        expected: list[tuple[AnyArray, tuple[int, ...]]] = [
            (network.embedding, (tokens, dim)),
            (network.embedding_scale, (tokens, 1)),
            (network.filters, (slabs, filters, dim)),
            (network.filters_scale, (slabs, filters, 1)),
            (network.filter_bias, (len(network.widths), filters)),
            (network.output, (classes, max(len(text.fields), 1) * len(network.widths) * filters)),
            (network.output_scale, (classes, 1)),
            (network.bias, (classes,)),
            (ngrams.idf, (len(ngrams.keys),)),
            (ngrams.weights, (len(ngrams.keys), classes)),
            (ngrams.weights_scale, (len(ngrams.keys), 1)),
        ]
        if self.probes:
            expected.append((self.probes.probabilities, (len(self.probes.texts), classes)))
        if any(array.shape != shape for array, shape in expected) or 0 in (filters, classes):
            raise ValueError("the shapes of its parts disagree")
        if min(network.widths) < 1 or not self.calibration.temperature > 0:
            raise ValueError("a width or the temperature is not positive")
        if text.vocabulary[:2] != RESERVED or len(text.traditional) != len(text.simplified):
            raise ValueError("its vocabulary or its table of characters is incomplete")
        if text.unicode_version != UNICODE_VERSION or text.rules.codes is None:
            raise ValueError("it needs another tokeniser")


def as_floats(
    values: np.ndarray[Shape, np.dtype[np.int8]], scale: np.ndarray[Shape, np.dtype[np.float16]]
) -> np.ndarray[Shape, np.dtype[np.float32]]:
    """The weights that int8 rows and their scales stand for."""
    weights = values.astype(np.float32)
    weights *= scale
    return weights
