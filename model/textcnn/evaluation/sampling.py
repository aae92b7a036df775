"""How some rows were sampled, which settles what a share of them is and how exact it is."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import AnyArray, Bools1d, Floats1d
from textcnn.labels.metrics import Interval, wilson_interval


@dataclass(frozen=True, eq=False)
class Sampling:
    groups: AnyArray  # for each row, a number that its near-duplicates share
    weights: Floats1d  # for each row, how much of the traffic it stands for

    @classmethod
    def of(cls, groups: AnyArray, weights: Floats1d | None = None) -> "Sampling":
        return cls(groups, np.ones(len(groups)) if weights is None else weights.astype(np.float64))

    def __getitem__(self, rows: AnyArray) -> "Sampling":
        return Sampling(self.groups[rows], self.weights[rows])

    @property
    def group_count(self) -> int:
        return len(np.unique(self.groups))

    @property
    def parts_of_groups(self) -> Floats1d:
        """For each row, one over the size of its group."""
        _, _, group_of, sizes = np.unique_all(self.groups)
        parts: Floats1d = 1 / sizes[group_of]
        return parts

    def effective_sizes(self) -> Floats1d:
        """Return how many independent rows of equal weight the first 1, 2, ... rows are worth.

        A group counts once, and unequal weights count for less (Kish's effective sample size).
        """
        shared = self.parts_of_groups * self.weights
        sizes: Floats1d = np.cumsum(shared) ** 2 / np.cumsum(shared * self.weights)
        return sizes.round(6)

    def share(self, hits: Bools1d) -> float:
        return float(np.average(hits, weights=self.weights))

    def interval(self, hits: Bools1d, z: float = 1.96) -> Interval:
        """Return a 95% interval for the share of `hits`."""
        size = float(self.effective_sizes()[-1]) if len(hits) else 0
        return wilson_interval(size and self.share(hits) * size, size, z)

    def resamples(self, count: int) -> Iterator[Floats1d]:
        """Yield the rows' weights in each bootstrap sample, which draws whole groups."""
        random = np.random.default_rng(0)
        distinct, group_of = np.unique(self.groups, return_inverse=True)
        for _ in range(count):
            drawn = random.integers(len(distinct), size=len(distinct))
            yield np.bincount(drawn, minlength=len(distinct))[group_of] * self.weights
