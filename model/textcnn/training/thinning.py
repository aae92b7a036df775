"""Fitting the n-gram head into its bytes, by storing only the weights that matter.

With many classes, most n-grams speak for one or two, and have nearly one weight for all the rest.
"""

from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import Bools1d, Bools2d, Floats1d, Floats2d, Ints1d, Keys1d
from textcnn.training.weights import NgramWeights

_ROW_BYTES, _LIST_BYTES, _LISTED_BYTES = 8, 10, 2  # without the weights; and for each listed one
_LONGEST_LIST = 255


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
        effect = np.abs(weights - np.median(weights, axis=1, keepdims=True), dtype=np.float32)
        effect *= np.sqrt(frequency + 0.1, dtype=np.float32)[:, None]
        low, high = 0.0, float(effect.max())
        for _ in range(22):
            floor = (low + high) / 2
            sizes = np.count_nonzero(effect > floor, axis=1)
            costs = np.where(
                _is_whole(sizes, classes), _ROW_BYTES + classes, _LIST_BYTES + _LISTED_BYTES * sizes
            )
            low, high = (
                (low, floor) if costs[(sizes > 0) | (not may_drop)].sum() <= size else (floor, high)
            )
        kept = effect > high
        return cls(kept, _is_whole(kept.sum(1), classes))

    def applied(self, weights: Floats2d) -> Floats2d:
        """The weights of a row that are not kept all become their mean."""
        return np.where(self.kept | self.is_whole[:, None], weights, self._rest(weights)[:, None])

    def stored(self, keys: Keys1d, idf: Floats1d, weights: Floats2d) -> NgramWeights:
        order, listed = (
            np.argsort(~self.is_whole, kind="stable"),
            self.kept & ~self.is_whole[:, None],
        )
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
        rest: Floats1d = weights.sum(1, where=~self.kept) / np.maximum((~self.kept).sum(1), 1)
        return rest


def _is_whole(sizes: Ints1d, classes: int) -> Bools1d:
    return (_LIST_BYTES + _LISTED_BYTES * sizes >= _ROW_BYTES + classes) | (sizes > _LONGEST_LIST)
