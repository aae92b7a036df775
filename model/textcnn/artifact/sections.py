"""What a model consists of, whatever format it was stored in. docs/model-file.md has the layout.

A field's name here is its name in the file, and its type is checked when the file is read.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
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
    Ints1d,
    Keys1d,
    Records1d,
    Shape,
)
from textcnn.labels.decision import Decisions, Scores
from textcnn.labels.inheritance import Inheritance
from textcnn.labels.policy import Policy
from textcnn.labels.rules import Rule
from textcnn.labels.space import LabelSpace
from textcnn.text.characters import UNICODE_VERSION
from textcnn.text.fields import SEPARATOR, split_fields
from textcnn.text.likeness import MATCHING_BITS
from textcnn.text.scanner import Scan
from textcnn.text.shape_rules import ShapeRules
from textcnn.text.tokenizer import Tokenizer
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

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(dict(zip(self.traditional, self.simplified, strict=True)), self.rules)

    def scan(self, texts: Sequence[str]) -> Scan:
        return self.tokenizer.scan(texts)

    def mask(self, text: str, most: int | None = None) -> str:
        """Up to `most` characters, with phone numbers, ID numbers and e-mail addresses masked."""
        if not self.fields:
            return self.tokenizer.mask(text, most)
        each = most and most // len(self.fields) - 1
        parts = split_fields(text, len(self.fields))
        return SEPARATOR.join(self.tokenizer.mask(part, each) for part in parts)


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
    bias: Array1d[np.float32]  # (classes,)

    def expected_shapes(
        self, tokens: int, classes: int, fields: int
    ) -> list[tuple[AnyArray, tuple[int, ...]]]:
        _, filters, dim = self.filters.shape
        slabs = sum(self.widths)
        branches = len(self.widths)
        if min(self.widths, default=0) < 1 or not filters or tokens < len(RESERVED):
            raise ValueError("a network has no filters or no tokens, or a width is not positive")
        return [
            (self.embedding, (tokens, dim)),
            (self.embedding_scale, (tokens, 1)),
            (self.filters, (slabs, filters, dim)),
            (self.filters_scale, (slabs, filters, 1)),
            (self.filter_bias, (branches, filters)),
            (self.output, (classes, fields * branches * filters)),
            (self.output_scale, (classes, 1)),
            (self.bias, (classes,)),
        ]


@dataclass(frozen=True, eq=False)
class NgramSection:
    """The linear head: sum(times * weights) / sqrt(sum((times * idf) ** 2)), over known n-grams.

    The first n-grams have a row of `weights`. Each of the others lists only some classes' weights.
    """

    counts: bool  # If so, `times` is 1 + ln(how often a text has the n-gram). Otherwise it is 1.
    keys: Keys1d  # (ngrams,)
    idf: Array1d[np.float16]  # (ngrams,)
    weights: Array2d[np.int8]  # (first ngrams, classes)
    weights_scale: Array2d[np.float16]  # (ngrams, 1)
    sizes: Array1d[np.uint8]  # (other ngrams,) how many classes each lists
    listed: Array1d[np.uint16]  # (sum of sizes,) 64 * class + 32 + weight / 4
    rest: Array1d[np.int8]  # (other ngrams,) the weight of each class that is not listed

    def listed_pairs(self) -> tuple[Ints1d, Ints1d]:
        """The class and the weight of each of `listed`."""
        classes, weights = np.divmod(self.listed.astype(np.int32), 64)
        return classes, 4 * (weights - 32)

    def all_weights(self) -> Array2d[np.int8]:
        """(ngrams, classes)"""
        others = np.repeat(self.rest[:, None], self.weights.shape[1], axis=1)
        classes, weights = self.listed_pairs()
        others[np.repeat(np.arange(len(self.sizes)), self.sizes), classes] = weights
        return np.vstack([self.weights, others])


@dataclass(frozen=True, eq=False)
class WordSection:
    """A lexicon, for explaining in words. With pretrained vectors, a second CNN reads the words."""

    keys: Keys1d  # (words,)
    costs: Array1d[np.uint8]  # (words,)
    ids: Array1d[np.uint16]  # (words,) each one's row of the embedding; empty without a network
    network: NetworkSection | None = None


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
class TrafficSample:
    """More about each held-out row, where those that measure were drawn from traffic at random."""

    row_hashes: Keys1d
    weights: Array1d[np.float32]  # how much of the traffic each stands for


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """The answers for rows that the model had not seen when they were scored."""

    log_probabilities: Array2d[np.float16]  # (rows, classes)
    familiarity: Array1d[np.float32]
    labels: Array1d[np.int16]  # the true ones, from `Task.packed`
    baseline: Array1d[np.int16]  # what the linear baseline answered
    # Near-copies share a number, and a row that is no evidence has -1. None before format 3.
    groups: Array1d[np.int32] | None = None
    traffic: TrafficSample | None = None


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
    # Sorted, to recognise near-copies of those rows. None before format 3, or without room.
    row_sketches: Array2d[np.uint8] | None = None

    def check(self) -> None:
        if self.row_sketches is not None and self.row_sketches.shape[1] not in MATCHING_BITS:
            raise ValueError("its sketches of rows have an unknown size")
        if traffic := self.held_out.traffic:
            columns = traffic.row_hashes, traffic.weights, self.held_out.familiarity
            if len(set(map(len, columns))) > 1 or (traffic.weights <= 0).any():
                raise ValueError("its sample of traffic does not fit its held-out rows")


@dataclass(frozen=True, eq=False)
class Model:
    text: TextSection
    labels: LabelSpace
    network: NetworkSection
    ngrams: NgramSection
    words: WordSection | None = None
    calibration: Calibration = field(default_factory=Calibration)
    policy: Policy = field(default_factory=Policy)
    rules: tuple[Rule, ...] = ()  # The first that matches a text applies.
    probes: Probes | None = None  # None only while a model is being exported
    record: TrainingRecord | None = None

    @property
    def inheritance(self) -> Inheritance:
        return Inheritance(self.policy.targets, self.rules or None)

    @property
    def text_column(self) -> str | None:
        """The column that it was trained on, if that had to be named. Files are read by it."""
        return self.record.provenance.origin.text_column if self.record else None

    @property
    def probe_texts(self) -> tuple[str, ...]:
        return self.probes.texts if self.probes else ()

    def decide(self, scores: Scores) -> Decisions:
        return self.policy.decide(self.labels, scores, self.rules)

    def check(self) -> None:
        """Raise ValueError unless the parts fit."""
        ngrams = self.ngrams
        text = self.text
        words = self.words
        classes = len(self.labels)
        fields = len(text.fields) or 1
        others = len(ngrams.sizes)
        expected = [
            *self.network.expected_shapes(len(set(text.vocabulary)), classes, fields),
            (ngrams.idf, (len(ngrams.keys),)),
            (ngrams.weights, (len(ngrams.keys) - others, classes)),
            (ngrams.weights_scale, (len(ngrams.keys), 1)),
            (ngrams.listed, (int(ngrams.sizes.sum()),)),
            (ngrams.rest, (others,)),
        ]
        if words:
            expected += [
                (words.costs, words.keys.shape),
                (words.ids, words.keys.shape if words.network else (0,)),
            ]
        if words and words.network:
            tokens = max(len(words.network.embedding), int(words.ids.max(initial=0)) + 1)
            expected += words.network.expected_shapes(tokens, classes, fields)
        if self.probes:
            expected.append((self.probes.probabilities, (len(self.probes.texts), classes)))
        if (
            any(array.shape != shape for array, shape in expected)
            or ngrams.listed.max(initial=0) >= 64 * classes
        ):
            raise ValueError("the shapes of its parts disagree")
        if not {rule.label for rule in self.rules} <= {None, *self.labels.names}:
            raise ValueError("a rule has a label that is not a class")
        if self.record:
            self.record.check()
        if not self.calibration.temperature > 0:
            raise ValueError("the temperature is not positive")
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
