"""Sharing `train.max_size` among the parts of a model file."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textcnn.artifact.sections import TEXT_FEATURES
from textcnn.base.arrays import Ints1d
from textcnn.data.origins import LabelOrigin
from textcnn.errors import SettingsError
from textcnn.settings import TrainSettings
from textcnn.text.likeness import MATCHING_BITS
from textcnn.training.corpus import Corpus

_HEADER_BYTES = 44_000  # the script table, the probes, the provenance and the list of arrays
_BYTES_A_CLASS = 250  # probe answers, thresholds and the bias
_BYTES_A_CODE = 13
_BYTES_A_FIELD = 9_000  # its probes
_HELD_OUT_SHARE = 0.1
_BLOOM_SHARE = 0.05
_SKETCH_SHARE = 0.15
_NETWORK_SHARE = 0.4  # of what is left, when there is an n-gram head to take the rest
_FILTER_SHARE = 0.3  # of the network's bytes, once it has to shrink
_FEWEST_BYTES = 20_000


class Room(NamedTuple):
    """What the file has room for."""

    tokens: int
    filters: int  # of each width
    ngram_bytes: int


@dataclass(frozen=True)
class Budget:
    settings: TrainSettings
    classes: int
    fields: int
    kept_rows: int
    bloom_bytes: int
    sketch_bytes: int  # of each row's sketch; 0 if there is no room for any
    weight_bytes: int

    @classmethod
    def plan(
        cls, settings: TrainSettings, corpus: Corpus, descriptions: Mapping[str, str]
    ) -> "Budget":
        labels = corpus.labels.names
        rows = len(corpus.row_hashes)
        validation_rows = len(corpus.validation)
        size = int(settings.max_size)
        classes = len(labels)
        stored_labels = corpus.labels.task.packed(corpus.labels.numbers([labels[0]])).nbytes
        row_bytes = 2 * classes + 8 + 2 * stored_labels + 2 * TEXT_FEATURES.itemsize
        row_bytes += 8 * (LabelOrigin.RANDOM in corpus.origins)
        kept_rows = min(validation_rows, max(int(size * _HELD_OUT_SHARE / row_bytes), 1))
        bloom_bytes = min(int(size * _BLOOM_SHARE), 2 * len(corpus.scan.hashes) + rows + 64)
        fixed = (
            _HEADER_BYTES
            + _BYTES_A_FIELD * len(corpus.fields)
            + 4 * rows
            + sum(_BYTES_A_CLASS + 4 * _stored(x) for x in labels)
        )
        fixed += sum(_stored(name + text) + 12 for name, text in descriptions.items())
        fixed += _BYTES_A_CODE * len(corpus.tokenizer.rules.codes or ())
        sketches, widest = corpus.row_sketches.shape
        room = min(size * _SKETCH_SHARE / sketches, widest)
        sketch_bytes = max((width for width in MATCHING_BITS if width <= room), default=0)
        weight_bytes = size - fixed - kept_rows * row_bytes - bloom_bytes - sketches * sketch_bytes
        if weight_bytes < _FEWEST_BYTES + 40 * classes:
            reserved = _HELD_OUT_SHARE + _BLOOM_SHARE + _SKETCH_SHARE
            least = (fixed + _FEWEST_BYTES + 40 * classes) / (1 - reserved)
            raise SettingsError(
                f"A model of {rows:,} rows and {classes} classes does not fit in {size:,} bytes. "
                f"Set --max-size (train.max_size) to at least {least // 1000 + 1:.0f}kB."
            )
        return cls(
            settings,
            classes,
            corpus.field_count,
            kept_rows,
            bloom_bytes,
            sketch_bytes,
            weight_bytes,
        )

    def after(self, used_bytes: int) -> "Budget":
        return dataclasses.replace(self, weight_bytes=self.weight_bytes - used_bytes)

    def room(self, tokens: Sequence[str]) -> Room:
        """`tokens` are in order of worth. The n-grams get what the network leaves."""
        allowed = self._network_bytes()
        token_bytes = self._token_bytes(tokens)
        spare = max(allowed - token_bytes[-1], allowed * _FILTER_SHARE)
        filters = int(np.clip(spare // self._filter_bytes(), 1, self.settings.filters))
        count = self.token_room(tokens, filters)
        return Room(count, filters, self.left_after(tokens[:count], filters))

    def left_after(self, tokens: Sequence[str], filters: int) -> int:
        """The bytes that a network of this size leaves for the n-grams."""
        return max(
            int(self.weight_bytes - self._token_bytes(tokens)[-1] - filters * self._filter_bytes()),
            0,
        )

    def token_room(self, tokens: Sequence[str], filters: int) -> int:
        room = self._network_bytes() - filters * self._filter_bytes()
        return max(int(np.searchsorted(self._token_bytes(tokens), room, side="right")), 2)

    def _network_bytes(self) -> float:
        return self.weight_bytes * (_NETWORK_SHARE if self.settings.ngram_head else 1)

    def _token_bytes(self, tokens: Sequence[str]) -> Ints1d:
        return np.cumsum([self.settings.embedding_dim + 3 + _stored(token) for token in tokens])

    def _filter_bytes(self) -> int:
        widths = self.settings.widths
        return sum(widths) * (self.settings.embedding_dim + 2) + len(widths) * (
            4 + self.fields * self.classes
        )


def _stored(text: str) -> int:
    """Bytes in the header, which is JSON inside JSON."""
    return len(json.dumps(json.dumps(text, ensure_ascii=False), ensure_ascii=False).encode()) - 6
