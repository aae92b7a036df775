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
    copies: Floats1d  # how many draws that weight is the sum of

    @classmethod
    def of(
        cls, groups: AnyArray, weights: Floats1d | None = None, copies: Floats1d | None = None
    ) -> "Sampling":
        """Here `weights` are those of one draw."""
        copies = np.ones(len(groups)) if copies is None else copies
        return cls(groups, copies if weights is None else weights * copies, copies)

    def __getitem__(self, rows: AnyArray) -> "Sampling":
        return Sampling(self.groups[rows], self.weights[rows], self.copies[rows])

    @property
    def group_count(self) -> int:
        return len(np.unique(self.groups))

    @property
    def shared_weights(self) -> Floats1d:
        """The weights, if each group had only that of one draw."""
        group_of = np.unique(self.groups, return_inverse=True)[1]
        shared: Floats1d = self.weights / np.bincount(group_of, self.copies)[group_of]
        return shared

    def effective_sizes(self) -> Floats1d:
        """Return how many independent rows of equal weight the first 1, 2, ... rows are worth.

        A group counts once, and unequal weights count for less (Kish's effective sample size).
        """
        shared = self.shared_weights
        sizes: Floats1d = np.cumsum(shared) ** 2 / np.cumsum(shared * self.weights / self.copies)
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
