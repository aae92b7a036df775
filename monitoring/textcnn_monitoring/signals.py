"""A signal is the mean of one number a row, with the limits that chance and triviality allow.

A window raises an alarm when its mean is outside the limits. They are the reference's mean, plus or
minus the larger of a smallest effect and what sampling explains at ALPHA.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, stdtrit

from textcnn.base.arrays import Ints1d, Numbers1d

ALPHA = 0.001  # for each side of a signal; shared out where many like it are tested at once
_FEWEST_OF_A_CLASS = 5


@dataclass(frozen=True)
class Reading:
    """A signal's mean, its usual value, and its limits. A limit of None is not tested."""

    value: float
    usual: float
    low: float | None
    high: float | None

    @property
    def alarm(self) -> bool:
        too_low = self.low is not None and self.value < self.low
        return too_low or (self.high is not None and self.value > self.high)

    def as_dict(self) -> dict[str, float | bool | None]:
        return vars(self) | {"alarm": self.alarm}


class Reference(NamedTuple):
    values: Numbers1d
    classes: Ints1d | None = None  # as predicted, for each row; -1 for none


def signal(
    values: Numbers1d,
    references: Sequence[Reference],
    classes: Ints1d | None = None,
    *,
    up: float | None = None,
    down: float | None = None,
    alpha: float = ALPHA,
) -> Reading:
    """`up` and `down` are the smallest changes that matter; None leaves that side untested.

    It takes the widest limits of all `references`. With the window's `classes`, it also allows for
    their mix: more texts of a class that always had rare words are not news of a new topic.
    """
    ranges = []
    for reference in references:
        chance = _share_limits if values.dtype == np.bool_ else _mean_limits
        ranges.append((float(np.mean(reference.values)), *chance(values, reference.values, alpha)))
        if classes is not None and reference.classes is not None:
            ranges.append(_at_this_mix(values, classes, reference.values, reference.classes, alpha))
    low = None if down is None else min(min(least, usual - down) for usual, least, _ in ranges)
    high = None if up is None else max(max(most, usual + up) for usual, _, most in ranges)
    return Reading(float(np.mean(values)), ranges[0][0], low, high)


def _at_this_mix(
    values: Numbers1d, classes: Ints1d, reference: Numbers1d, their_classes: Ints1d, alpha: float
) -> tuple[float, float, float]:
    """The reference's mean and limits, with its rows weighted to the window's mix of classes.

    Texts without a class, and classes with too few reference rows, are expected to be average.
    """
    size = max(classes.max(), their_classes.max()) + 2
    ours, theirs = (
        np.bincount(numbers + 1, minlength=size) for numbers in (classes, their_classes)
    )
    is_known = (theirs >= _FEWEST_OF_A_CLASS) & (np.arange(size) > 0)
    weights = (is_known * ours / np.maximum(theirs, 1))[their_classes + 1] / len(values)
    weights += (1 - weights.sum()) / len(weights)
    usual = float(weights @ reference)
    means = np.bincount(their_classes + 1, reference, size) / np.maximum(theirs, 1)
    expected = np.where(is_known, means, reference.mean())
    residuals = np.concatenate(
        [values - expected[classes + 1], reference - expected[their_classes + 1]]
    )
    error = residuals.std() * math.sqrt(1 / len(values) + weights @ weights)
    margin = float(stdtrit(len(reference), 1 - alpha) * error)
    return usual, usual - margin, usual + margin


def _share_limits(values: Numbers1d, reference: Numbers1d, alpha: float) -> tuple[float, float]:
    """Exact: the counts that a window may have, given the reference's count (beta-binomial)."""
    rows = len(values)
    hits = int(reference.sum())
    counts = np.arange(rows + 1)
    a, b = hits + 0.5, len(reference) - hits + 0.5
    orders = -math.log(rows + 1) - betaln(
        rows - counts + 1, counts + 1
    )  # log of rows choose counts
    chances = np.exp(orders + betaln(counts + a, rows - counts + b) - betaln(a, b))
    low, high = np.searchsorted(np.cumsum(chances), [alpha, 1 - alpha])
    return (int(low) - 0.5) / rows, (int(high) + 0.5) / rows


def _mean_limits(values: Numbers1d, reference: Numbers1d, alpha: float) -> tuple[float, float]:
    """A two-sample t test. The pooled variance keeps a few extreme rows from raising an alarm."""
    both = np.concatenate([values, reference]).astype(np.float64)
    error = both.std() * math.sqrt(1 / len(values) + 1 / len(reference))
    margin = float(stdtrit(len(reference), 1 - alpha) * error)
    usual = float(np.mean(reference))
    return usual - margin, usual + margin
