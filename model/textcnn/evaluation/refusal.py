"""Why a precision target is refused, and which one can be met instead."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from textcnn.base.arrays import Bools1d, Floats1d, Ints1d
from textcnn.errors import SettingsError
from textcnn.evaluation.bounds import RunningTally, lower_bound, rows_needed
from textcnn.evaluation.held_out import HeldOut

_USUAL_RISK_OF_A_TRY = 0.01
_LEAST_USEFUL_SHARE = 0.1  # of the rows. A handful of right answers at the top shows nothing.
_FEWEST_USEFUL_ROWS = 30
_MOST_ROWS_ADVISED = 5_000  # or twice those at hand. Beyond that, labels are no remedy.
_LOWEST_TARGET = 50  # percent


class Cause(NamedTuple):
    kind: Literal["weak", "few_rows", "wrong_labels"]
    advice: str


class RefusedTargetError(SettingsError):
    """The advice takes a search, so it is worked out only for a caller who reads it."""

    def __init__(self, target: float, cause: Callable[[], Cause], offer: Callable[[], str]) -> None:
        super().__init__()
        self.cause = cause
        self._target = target
        self._offer = offer

    def __str__(self) -> str:
        advice = f"{self.cause().advice} {self._offer()}"
        return f"A precision of {self._target:g} cannot be promised. {advice}"

    def __reduce__(self) -> tuple[type, tuple[str]]:
        """For a worker process, which cannot send a function back."""
        return SettingsError, (str(self),)


def cause_of_refusal(
    target: float, tally: RunningTally, order: Ints1d, right: Bools1d, held_out: HeldOut
) -> Cause:
    """`order` has the rows that could be accepted, the surest first. `right` is in that order."""
    surer = order[: len(order) // 2]
    mistakes = int((~right[: len(surer)]).sum())
    unknown = int((~held_out.is_known[surer]).sum())
    if unknown > max(mistakes / 2, (1 - target) * len(surer) / 2):
        return Cause(
            "weak",
            f"The model is too weak: of its {len(surer):,} surest answers, {unknown:,} are for "
            "texts that have none of its classes. Merge such rows into the data and train again, "
            "with --out-of-scope if no class fits them.",
        )
    rows = held_out.group_count
    if wanted := _rows_that_would_do(target, tally, rows):
        return Cause(
            "few_rows",
            f"There are too few different rows to show it: {rows:,}, where it would take about "
            f"{wanted:,}. Give more labelled rows with --data.",
        )
    if _look_mislabelled(right):
        return Cause(
            "wrong_labels",
            f"Some labels look wrong: {mistakes:,} of the model's {len(surer):,} surest answers "
            "disagree with them, and being surer makes no difference. Check them with `textcnn "
            "audit --suspects`.",
        )
    return Cause(
        "weak",
        f"The model is too weak: {mistakes:,} of its {len(surer):,} surest answers are wrong. "
        "Train on more rows, or with --pretrained auto.",
    )


def _rows_that_would_do(target: float, tally: RunningTally, rows: int) -> int | None:
    """Return how many rows would show the target, if answers stay as good as they have been."""
    sizes = tally.groups
    if_all_right = rows_needed(target, risk=_USUAL_RISK_OF_A_TRY)
    # However few the rows are, their surer half may have too many mistakes for the target.
    half = slice(len(sizes) // 2, len(sizes) // 2 + 1)
    is_weak = (lower_bound((sizes - tally.hits)[half], sizes[half]) > 1 - target).any()
    least = if_all_right if rows < rows_needed(target) and not is_weak else None
    fewest = max(_LEAST_USEFUL_SHARE * sizes.max(initial=0), _FEWEST_USEFUL_ROWS * is_weak)
    is_hopeful = (tally.hits > target * sizes) & (sizes >= fewest)
    if not len(hopeful := np.flatnonzero(is_hopeful)):
        return least
    lead = (tally.hits - target * sizes)[hopeful] / np.sqrt(sizes[hopeful])
    best = hopeful[lead.argmax()]
    accepted = rows_needed(target, tally.hits[best] / sizes[best], _USUAL_RISK_OF_A_TRY)
    wanted = max(math.ceil(accepted * rows / sizes[best]), math.ceil(1.2 * rows))
    return int(float(f"{wanted:.2g}")) if wanted <= max(_MOST_ROWS_ADVISED, 2 * rows) else least


def _look_mislabelled(right: Bools1d) -> bool:
    """A model's own mistakes gather where it is unsure. Wrong labels are spread evenly."""
    if len(right) < 100:
        return False
    first, second, third, _ = (1 - part.mean() for part in np.array_split(right, 4))  # error rates
    return bool(0 < first <= 0.25 and first >= (second + third) / 4)


def best_on_offer(target: float, tally: RunningTally, may_stop: Bools1d, shares: Floats1d) -> str:
    """Name the highest lower target that holds. `shares` are those accepted up to each row."""
    reached = lower_bound(tally.hits, tally.groups).max(initial=0)
    highest = min(math.ceil(100 * target) - 1, int(100 * reached))
    for percent in range(highest, _LOWEST_TARGET - 1, -1):
        if (last := tally.longest_promise(percent / 100, may_stop)) is not None:
            return (
                f"The highest target that can be met today is {percent / 100:g}, which automates "
                f"{shares[last]:.0%} of the texts."
            )
    return f"No target of {_LOWEST_TARGET / 100:g} or more can be met today."
