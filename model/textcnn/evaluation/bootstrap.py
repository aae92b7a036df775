"""Drawing rows again, to see how much of a figure is chance."""

from collections.abc import Iterator

import numpy as np

from textcnn.base.arrays import AnyArray, Ints1d


def resampled_weights(groups: AnyArray, resamples: int) -> Iterator[Ints1d]:
    """How often each row is drawn. Near-duplicates are not independent, so they go together."""
    random = np.random.default_rng(0)
    (distinct, group_of) = np.unique(groups, return_inverse=True)
    for _ in range(resamples):
        yield np.bincount(
            random.integers(len(distinct), size=len(distinct)), minlength=len(distinct)
        )[group_of]
