"""Holding rows out. In order of priority: time, every class in training, groups, stable sides."""

import hashlib
from collections.abc import Sequence

import numpy as np

from textcnn.base.arrays import Bools1d, Floats1d, Hashes1d
from textcnn.errors import DataError

_SMALL_GROUP = 20


def positions(keys: Hashes1d, salt: str) -> Floats1d:
    """A fixed place in [0, 1) for each key. Another salt gives independent places."""
    digests = (hashlib.blake2b(f"{salt}{key}".encode(), digest_size=6) for key in keys.tolist())
    return np.array([int.from_bytes(digest.digest()) / 2**48 for digest in digests])


def hold_out_groups(groups: Hashes1d, labels: Sequence[str], share: float, salt: str) -> Bools1d:
    """Hold out about `share` of the groups. None is held out only if every group is needed."""
    keys, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    places = positions(keys, salt)
    # One huge template would be most of the held-out rows, and every figure would be about it.
    eligible = sizes <= max(share * len(groups) / 2, _SMALL_GROUP)
    held: Bools1d = (places < share) & eligible
    _, class_of = np.unique(np.array(labels, object), return_inverse=True)
    trained = np.bincount(class_of, ~held[group_of])
    for missing in np.flatnonzero(trained == 0):
        its_groups = np.unique(group_of[class_of == missing])
        if held[its_groups].all():
            held[its_groups[places[its_groups].argmax()]] = False
    if not held.any():
        totals = np.bincount(class_of)
        for group in np.argsort(places)[:1000]:
            if (np.bincount(class_of[group_of == group], minlength=len(totals)) < totals).all():
                held[group] = True
                break
    return held[group_of]


def hold_out_newest(times: Floats1d, share: float, name: str) -> Bools1d:
    """Hold out the newest rows, as near to `share` as keeps equal times on one side."""
    moments, counts = np.unique(times, return_counts=True)
    if len(moments) < 2:
        raise DataError(f"Every row of {name} has the same time. Leave --time out.")
    newer = len(times) - np.cumsum(counts)[:-1]
    held: Bools1d = times > moments[np.abs(newer - share * len(times)).argmin()]
    return held
