"""Which rows a training run validates on, and which of its models holds each of them out."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

import numpy as np

from textcnn.base.arrays import Bools1d, Floats1d, Hashes1d, Ints1d
from textcnn.data.dataset import Dataset
from textcnn.data.origins import has_enough_traffic, may_measure
from textcnn.data.splits import (
    Fold,
    deal_groups,
    hold_out_groups,
    hold_out_newest,
    hold_out_undated,
    positions,
)
from textcnn.errors import DataError
from textcnn.evaluation.evidence import FEWEST_GROUPS
from textcnn.settings import TrainSettings
from textcnn.text.likeness import exact_groups, near_groups
from textcnn.text.scanner import Scan

FEWEST_TO_TUNE_ON = 10
_ENOUGH_ROWS = 2_500
_LARGEST_FOLD = 0.3  # of the rows that may measure
_MOST_BY_TIME = 0.6  # The oldest rows must be left to learn from.
Split = tuple[list[Fold], Literal["time", "groups"]]


def plan_validation(measuring: int, rows: int, settings: TrainSettings) -> tuple[float, int]:
    """Return how many of the `measuring` rows to validate on, and in how many folds.

    That is all of them up to _ENOUGH_ROWS, so more labels never give fewer rows to measure on.
    """
    wanted = settings.validation_share * measuring
    if not settings.refit:  # The one validated model is the result, and must have learnt some.
        return max(wanted, min(settings.validation_share * rows, measuring / 2)), 1
    wanted = max(wanted, min(measuring, _ENOUGH_ROWS))
    return wanted, math.ceil(wanted / measuring / _LARGEST_FOLD)


def make_folds(data: Dataset, scan: Scan, settings: TrainSettings, *, has_pool: bool) -> Split:
    """Hold out only rows that may measure, unless too few do to tell when to stop training."""
    measuring = may_measure(data.origins)
    if measuring.sum() >= (FEWEST_TO_TUNE_ON if has_pool else FEWEST_GROUPS):
        with suppress(DataError):
            return _split(data, measuring, scan, settings)
    if has_pool:  # Some of the pool is held out instead.
        return [Fold(np.arange(len(data)), np.arange(0))], "groups"
    return _split(data, np.ones(len(data), np.bool_), scan, settings)


def _split(data: Dataset, measuring: Bools1d, scan: Scan, settings: TrainSettings) -> Split:
    places = np.flatnonzero(measuring)
    wanted, count = plan_validation(len(places), len(data), settings)
    salt = f"validation {settings.seed}"
    if data.times is not None and not has_enough_traffic(data.origins):
        share = min(wanted / len(places), max(_MOST_BY_TIME, settings.validation_share)) / count
        rows = data.take(places)
        if folds := _folds_by_time(rows, data.times[places], share, count):
            if np.isinf(data.times[places]).any():
                folds = _with_undated(folds, near_groups(scan)[places], rows, share, salt)
            teaching = np.flatnonzero(~measuring)
            return [
                Fold(np.union1d(places[fit], teaching), places[held]) for fit, held in folds
            ], "time"
    # Where each class is a single template, only exact copies can be kept together.
    for grouping in (near_groups, exact_groups):
        sides = _held_groups(grouping(scan), data, places, wanted, count, salt)
        folds = [Fold(np.flatnonzero(~held), np.flatnonzero(held & measuring)) for held in sides]
        if folds := [fold for fold in folds if len(fold.held)]:
            return folds, "groups"
    raise DataError(
        f"{data.name} has at most one different text for each class, which leaves none to validate "
        "on. Add rows: twenty or more for each class is a fair start."
    )


def _held_groups(
    groups: Hashes1d, data: Dataset, places: Ints1d, wanted: float, count: int, salt: str
) -> Iterator[Bools1d]:
    """Yield the rows that each fold leaves out: `wanted` of `places`, and their near-duplicates."""
    drawn = positions(groups[places], salt)
    share = float(np.nextafter(np.sort(drawn)[math.ceil(wanted) - 1], 1))
    if count == 1:
        held = hold_out_groups(groups[places], data.take(places), share, salt)
        yield np.isin(groups, groups[places[held]])
    else:
        dealt = deal_groups(
            groups, np.isin(groups, groups[places[drawn < share]]), data, count, salt
        )
        yield from (dealt == fold for fold in range(count))


def _folds_by_time(data: Dataset, times: Floats1d, share: float, count: int) -> list[Fold]:
    """The newest stretches of time, each scored by a model of the rows before it."""
    folds = []
    rows = np.flatnonzero(np.isfinite(times))
    members = data.members()
    dated = len(rows)
    for _ in range(count):
        newest = hold_out_newest(times[rows], share * dated / len(rows), data.name)
        # A class that only the newest rows have is trained on.
        held = newest & ~members[rows][:, ~members[rows[~newest]].any(0)].any(1)
        if held.any():
            folds.append(Fold(rows[~held], rows[held]))
        rows = rows[~newest]
        if len(rows) < dated / 2 or len(np.unique(times[rows])) < 2:
            break
    return folds


def _with_undated(
    folds: list[Fold], groups: Hashes1d, data: Dataset, share: float, salt: str
) -> list[Fold]:
    """Every fold fits the rows that have no time, except a share that the first is scored on."""
    assert data.times is not None
    held = hold_out_undated(groups, data, min(share * len(folds), 0.3), salt)
    fitted = np.flatnonzero(np.isinf(data.times) & ~held)
    (first, *others) = folds
    folds = [first._replace(held=np.union1d(first.held, np.flatnonzero(held))), *others]
    return [fold._replace(fit=np.union1d(fold.fit, fitted)) for fold in folds]
