"""A signal is the mean of one number a row, with the limits that chance and triviality allow.

A window raises an alarm when its mean is outside the limits. They are the reference's mean, plus or
minus the larger of a smallest effect and what sampling explains at ALPHA.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from textcnn.base.arrays import AnyArray

ALPHA = 0.001  # for each side of a signal; shared out where many like it are tested at once


@dataclass(frozen=True)
class Signal:
    values: AnyArray  # one for each row of the window
    usual: float
    low: float | None
    high: float | None

    @property
    def value(self) -> float:
        return float(np.mean(self.values))

    @property
    def alarm(self) -> bool:
        too_low = self.low is not None and self.value < self.low
        return too_low or (self.high is not None and self.value > self.high)

    def as_dict(self) -> dict[str, float | bool | None]:
        limits = {"usual": self.usual, "low": self.low, "high": self.high}
        return {"value": self.value, **limits, "alarm": self.alarm}


def signal(
    values: AnyArray,
    references: Sequence[AnyArray],
    *,
    up: float | None = None,
    down: float | None = None,
    alpha: float = ALPHA,
) -> Signal:
    """`up` and `down` are the smallest changes that matter; None leaves that side untested.

    It takes the widest limits of all `references`.
    """
    lows, highs = [], []
    for reference in references:
        usual = float(np.mean(reference))
        chance = _share_limits if values.dtype == np.bool_ else _mean_limits
        low, high = chance(values, reference, alpha)
        lows.append(min(low, usual - (down or 0)))
        highs.append(max(high, usual + (up or 0)))
    usual = float(np.mean(references[0]))
    return Signal(
        values, usual, None if down is None else min(lows), None if up is None else max(highs)
    )


def _share_limits(values: AnyArray, reference: AnyArray, alpha: float) -> tuple[float, float]:
    """Exact: the counts that a window may have, given the reference's count (beta-binomial)."""
    rows, hits = len(values), int(reference.sum())
    chances = stats.betabinom.pmf(
        np.arange(rows + 1), rows, hits + 0.5, len(reference) - hits + 0.5
    )
    low, high = np.searchsorted(np.cumsum(chances), [alpha, 1 - alpha])
    return (int(low) - 0.5) / rows, (int(high) + 0.5) / rows


def _mean_limits(values: AnyArray, reference: AnyArray, alpha: float) -> tuple[float, float]:
    """A two-sample t test. The pooled variance keeps a few extreme rows from raising an alarm."""
    both = np.concatenate([values, reference]).astype(np.float64)
    error = both.std() * math.sqrt(1 / len(values) + 1 / len(reference))
    margin, usual = float(stats.t.isf(alpha, len(reference)) * error), float(np.mean(reference))
    return usual - margin, usual + margin
