"""What a sample of answers proves about the share that is right. It counts groups, not rows."""

import itertools
import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import bdtr, bdtrin, betaincinv

from textcnn.base.arrays import AnyArray, Bools1d, Floats1d
from textcnn.evaluation.sampling import Sampling

RISK = 0.05  # the chance, one-sided, that a promised target is missed
_EXTENDING_RISK = 0.04
_MOST_MISTAKES_FOLLOWED = 200


def lower_bound(hits: Any, trials: Any, risk: float = RISK) -> AnyArray:
    """The exact (Clopper-Pearson) share that the truth exceeds with probability 1 - risk."""
    return np.where(hits > 0, betaincinv(np.maximum(hits, 1e-9), trials - hits + 1, risk), 0.0)


def rows_needed(target: float, observed: float = 1.0, risk: float = RISK) -> int:
    """About how many different rows, right at the `observed` rate, it takes to promise `target`."""
    rows = math.ceil(math.log(risk) / math.log(target))
    while lower_bound(observed * rows, rows, risk) < target and rows < 10**7:
        rows = math.ceil(rows * 1.05)
    return rows


@dataclass(frozen=True)
class RunningTally:
    """For the first row, the first two, and so on: how many groups they are, and how many right."""

    hits: Floats1d
    groups: Floats1d

    @classmethod
    def of(cls, right: Bools1d, sampling: Sampling) -> "RunningTally":
        """A group's rows share one count. A repeated mistake still costs all of its rows."""
        of_rows, of_groups = (
            np.cumsum(weights * right) / np.cumsum(weights)
            for weights in (sampling.weights, sampling.shared_weights)
        )
        sizes = sampling.effective_sizes()
        return cls(np.minimum(of_rows, of_groups) * sizes, sizes)

    def without_hits(self, lost: float) -> "RunningTally":
        """The worst that can remain if so many groups, and nobody knows which, are taken out."""
        removed = np.minimum(self.hits, lost)
        return RunningTally(self.hits - removed, self.groups - removed)

    def longest_promise(self, target: float, may_stop: Bools1d) -> int | None:
        """The last row that can be taken with a share of `target` right, or None.

        Trying every length would sooner or later find one that passes by luck. So one must first
        pass a stricter test. From there it grows until the first length that fails.
        """
        ends = np.flatnonzero(may_stop)
        if not len(ends):
            return None
        hits = self.hits[ends]
        groups = self.groups[ends]
        strict = risk_of_each_try(target, math.ceil(groups.max()))
        passing = np.flatnonzero(lower_bound(hits, groups, strict) >= target)
        if not len(passing):
            return None
        beyond = slice(passing[-1] + 1, None)
        holds = lower_bound(hits[beyond], groups[beyond], _EXTENDING_RISK) >= target
        return int(ends[passing[-1] + np.logical_and.accumulate(holds).sum()])


@lru_cache(maxsize=256)
def risk_of_each_try(target: float, trials: int) -> float:
    """So that answers which only just miss `target` pass at some length with the chance RISK."""
    followed = min(trials, round(_MOST_MISTAKES_FOLLOWED / (1 - target)))
    low, high = 0.0, RISK
    if _chance_of_passing(target, followed, high) <= RISK:
        return RISK
    for _ in range(10):
        middle = (low + high) / 2
        if _chance_of_passing(target, followed, middle) <= RISK:
            low = middle
        else:
            high = middle
    # Further on, each doubling of the length adds about as many chances as the one before.
    shortest = rows_needed(target)
    return low * math.log(followed / shortest) / math.log(trials / shortest)


def _chance_of_passing(target: float, trials: int, risk: float) -> float:
    """At any length up to `trials`, for answers that are each right with the chance `target`."""
    error_rate = 1 - target
    so_far = np.ones(1)  # for each number of mistakes: its chance, without having passed
    passed = 0.0
    length = 0
    for allowed in itertools.count():
        shortest = math.ceil(bdtrin(allowed, risk, error_rate))  # at which so many mistakes pass
        if shortest > trials:
            break
        added = shortest - length
        new_mistakes = np.diff(bdtr(np.arange(min(added, 60) + 1), added, error_rate), prepend=0)
        so_far = np.convolve(so_far, new_mistakes)[: _MOST_MISTAKES_FOLLOWED + 1]
        passed += so_far[: allowed + 1].sum()
        so_far[: allowed + 1] = 0
        length = shortest
    return passed
