"""Fitting the n-gram head into its bytes, by storing only the weights that matter.

With many classes, most n-grams speak for one or two, and have nearly one weight for all the rest.
"""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import Bools1d, Bools2d, Floats1d, Floats2d, Ints1d, Keys1d
from textcnn.training.weights import NgramWeights

_ROW_BYTES = 8  # of an n-gram with a whole row, without its weights
_LIST_BYTES = 10  # of one that lists some weights, without those
_LISTED_BYTES = 2  # of each listed weight
_LONGEST_LIST = 255


def row_blocks(weights: Floats2d) -> Iterator[slice]:
    """Working through a large array in these keeps the temporary ones small."""
    step = 1_000_000 // weights.shape[1] + 1
    return (slice(start, start + step) for start in range(0, len(weights), step))


def whole_bytes(ngrams: int, classes: int) -> int:
    return ngrams * (_ROW_BYTES + classes)


@dataclass(frozen=True)
class Thinning:
    """Which weights are kept. An n-gram that keeps many has a whole row, which is then smaller."""

    kept: Bools2d  # (ngrams, classes)
    is_whole: Bools1d

    @classmethod
    def within(
        cls, size: int, weights: Floats2d, frequency: Ints1d, *, may_drop: bool
    ) -> "Thinning":
        """Keep the weights that move the logits most. With `may_drop`, a row with none is free."""
        ngrams, classes = weights.shape
        if whole_bytes(ngrams, classes) <= size:
            return cls(np.ones(weights.shape, np.bool_), np.ones(ngrams, np.bool_))
        effect = np.empty(weights.shape, np.float16)  # It only ranks, and may be large.
        for block in row_blocks(weights):
            gaps = np.abs(weights[block] - np.median(weights[block], axis=1, keepdims=True))
            effect[block] = np.minimum(gaps * np.sqrt(frequency[block, None] + 0.1), 60_000)
        ranks = effect.view(np.uint16)  # These are in the same order, and faster to compare.

        def fits(floor: int) -> bool:
            sizes = np.count_nonzero(ranks > floor, axis=1)
            listed = _LIST_BYTES + _LISTED_BYTES * sizes
            costs = np.where(_is_whole(sizes, classes), _ROW_BYTES + classes, listed)
            return bool(costs[(sizes > 0) | (not may_drop)].sum() <= size)

        kept = ranks > bisect.bisect(range(int(ranks.max())), False, key=fits)
        return cls(kept, _is_whole(kept.sum(1), classes))

    def applied(self, weights: Floats2d) -> Floats2d:
        """The weights of a row that are not kept all become their mean."""
        return np.where(self.kept | self.is_whole[:, None], weights, self._rest(weights)[:, None])

    def stored(self, keys: Keys1d, idf: Floats1d, weights: Floats2d) -> NgramWeights:
        order = np.argsort(~self.is_whole, kind="stable")
        listed = self.kept & ~self.is_whole[:, None]
        return NgramWeights(
            keys[order],
            idf[order].astype(np.float32),
            weights[self.is_whole].astype(np.float32),
            listed.sum(1)[~self.is_whole].astype(np.uint8),
            np.nonzero(listed)[1].astype(np.uint16),
            weights[listed].astype(np.float32),
            self._rest(weights)[~self.is_whole].astype(np.float32),
        )

    def _rest(self, weights: Floats2d) -> Floats1d:
        rest: Floats1d = weights.sum(1, where=~self.kept) / np.maximum(
            (~self.kept).sum(1, np.float32), 1
        )
        return rest


def _is_whole(sizes: Ints1d, classes: int) -> Bools1d:
    return (_LIST_BYTES + _LISTED_BYTES * sizes >= _ROW_BYTES + classes) | (sizes > _LONGEST_LIST)
