"""Holding rows out. In order of priority: time, every class in training, groups, stable sides."""

import hashlib
from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Bools1d, Bools2d, Floats1d, Hashes1d, Ints1d
from textcnn.data.dataset import Dataset
from textcnn.data.origins import LabelOrigin, may_measure
from textcnn.errors import DataError

_SMALL_GROUP = 20


class Fold(NamedTuple):
    """The positions of the rows that one model learns from, and of those that it is scored on."""

    fit: Ints1d
    held: Ints1d


def positions(keys: Hashes1d, salt: str) -> Floats1d:
    """A fixed place in [0, 1) for each key. Another salt gives independent places."""
    digests = (hashlib.blake2b(f"{salt}{key}".encode(), digest_size=6) for key in keys.tolist())
    return np.array([int.from_bytes(digest.digest()) / 2**48 for digest in digests])


def hold_out_groups(groups: Hashes1d, data: Dataset, share: float, salt: str) -> Bools1d:
    """Hold out about `share` of the groups. None is held out only if every group is needed."""
    keys, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    places = positions(keys, salt)
    # One huge template would be most of the held-out rows, and every figure would be about it.
    eligible = sizes <= max(share * len(groups) / 2, _SMALL_GROUP)
    held: Bools1d = (places < share) & eligible
    has = _classes_of_groups(group_of, data)
    for its_groups in map(np.flatnonzero, has.T):
        if held[its_groups].all():
            held[its_groups[places[its_groups].argmax()]] = False
    in_training = has[~held].sum(0)

    def hold_first_spare(candidates: Ints1d) -> None:
        for group in candidates[np.argsort(places[candidates])][:1000]:
            if (in_training[has[group]] > 1).all():
                held[group] = True
                in_training[has[group]] -= 1
                return

    if data.task == "multi" or data.label_space.tree:  # Here rare classes are the rule.
        for its_groups in map(np.flatnonzero, has.T):
            if not held[its_groups].any():
                hold_first_spare(its_groups[eligible[its_groups]])
    if not held.any():
        hold_first_spare(np.arange(len(keys)))
    return held[group_of]


def deal_groups(groups: Hashes1d, chosen: Bools1d, data: Dataset, count: int, salt: str) -> Ints1d:
    """Deal the `chosen` rows into folds, each class evenly. The other rows get -1."""
    keys, first, group_of, sizes = np.unique_all(groups)
    has = _classes_of_groups(group_of, data)
    folds = np.full(len(keys), -1)
    rarest = np.where(has, has.sum(0), len(keys) + 1).argmin(1)
    order = np.lexsort((positions(keys, salt), rarest))
    order = order[(chosen[first] & (sizes <= max(len(groups) / count / 2, _SMALL_GROUP)))[order]]
    folds[order] = np.arange(len(order)) % count
    for its_groups in map(np.flatnonzero, has.T):
        if len(set(folds[its_groups])) == 1:
            folds[its_groups[0]] = -1
    return folds[group_of]


def _classes_of_groups(group_of: Ints1d, data: Dataset) -> Bools2d:
    rows, classes = np.nonzero(members := data.members())
    has = np.zeros((group_of.max() + 1, members.shape[1]), np.bool_)
    has[group_of[rows], classes] = True
    return has


def hold_out_newest(times: Floats1d, share: float, name: str) -> Bools1d:
    """Hold out the newest rows, as near to `share` as keeps equal times on one side."""
    moments, counts = np.unique(times, return_counts=True)
    if len(moments) < 2:
        raise DataError(f"Every row of {name} has the same time. Leave --time out.")
    newer = len(times) - np.cumsum(counts)[:-1]
    held: Bools1d = times > moments[np.abs(newer - share * len(times)).argmin()]
    return held


def hold_out_undated(groups: Hashes1d, data: Dataset, share: float, salt: str) -> Bools1d:
    """Rows without a time are split as if there were no times."""
    assert data.times is not None
    held = np.zeros(len(data), np.bool_)
    undated = np.flatnonzero(np.isinf(data.times))
    if len(undated) * share >= 1:
        held[undated] = hold_out_groups(groups[undated], data.take(undated), share, salt)
    return held


def hold_out_for_testing(groups: Hashes1d, data: Dataset, share: float) -> Bools1d:
    """A review's few random rows are the only sample of today's traffic, so half are held out."""
    held = np.zeros(len(data), np.bool_)
    ordinary = may_measure(data.origins)
    drawn = data.origins == LabelOrigin.RANDOM
    if 0 < drawn.sum() <= share * len(data):
        ordinary &= ~drawn
        held[drawn] = hold_out_groups(
            groups[drawn], data.take(np.flatnonzero(drawn)), max(share, 0.5), "test"
        )
    if ordinary.any():
        held[ordinary] = _hold_out(groups[ordinary], data.take(np.flatnonzero(ordinary)), share)
    return held


def _hold_out(groups: Hashes1d, data: Dataset, share: float) -> Bools1d:
    if data.times is None:
        return hold_out_groups(groups, data, share, "test")
    held = hold_out_undated(groups, data, share, "test")
    is_dated = np.isfinite(data.times)
    if is_dated.any():
        held[is_dated] = hold_out_newest(data.times[is_dated], share, data.name)
    return held
