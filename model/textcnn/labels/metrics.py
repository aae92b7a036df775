"""The figures that a `Task` measures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import Bools2d, Floats1d

Interval = tuple[float, float]


@dataclass(frozen=True)
class ClassMetrics:
    support: int  # rows that belong to the class
    precision: float | None  # None if the class was never predicted
    recall: float | None  # None if it has no rows
    f1: float | None
    # These need to know which rows are near-copies, and so only an evaluation fills them in.
    precision_interval: Interval | None = None
    recall_interval: Interval | None = None

    @classmethod
    def of(cls, rows: int, right: float, support: float, predicted: float) -> "ClassMetrics":
        """All but `rows` are sums of weights."""
        return cls(
            rows,
            right / predicted if predicted else None,
            right / support if support else None,
            2 * right / (support + predicted) if support else None,
        )


@dataclass(frozen=True)
class Metrics:
    rows: int
    accuracy: float
    macro_f1: float
    micro_f1: float
    per_class: dict[str, ClassMetrics]
    labels: list[str]
    confusion: list[list[int]]  # [true][predicted], with a last column for no label


def wilson_interval(hits: float, rows: float, z: float = 1.96) -> Interval:
    """A 95% interval for a share."""
    centre = (hits + z * z / 2) / (rows + z * z)
    half = z * math.sqrt(max(hits * (rows - hits), 0) / max(rows, 1) + z * z / 4) / (rows + z * z)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def measure_sets(
    truth: Bools2d, predicted: Bools2d, names: Sequence[str], weights: Floats1d | None = None
) -> Metrics:
    """For rows that may have several labels. Accuracy is the share of rows that are wholly right.

    In `confusion`, a label that was missed counts once for each that was wrongly given to its row,
    or else under no label. It and `support` count rows, whatever their `weights`.
    """
    weights = np.ones(len(truth)) if weights is None else weights
    right, support, called = (weights @ part for part in (truth & predicted, truth, predicted))
    missed = (truth & ~predicted).astype(np.float32)
    extra = predicted & ~truth
    confusion = (missed.T @ np.column_stack([extra, ~extra.any(1)])).astype(np.int64)
    confusion[:, :-1] += np.diag((truth & predicted).sum(0))
    per_class = {
        name: ClassMetrics.of(int(rows), *map(float, sums))
        for name, rows, *sums in zip(names, truth.sum(0), right, support, called, strict=True)
    }
    scores = [figures.f1 for figures in per_class.values() if figures.f1 is not None]
    return Metrics(
        rows=len(truth),
        accuracy=float(np.average((truth == predicted).all(1), weights=weights)),
        macro_f1=sum(scores) / max(len(scores), 1),
        micro_f1=float(2 * right.sum() / (support.sum() + called.sum() or 1)),
        per_class=per_class,
        labels=list(names),
        confusion=confusion.tolist(),
    )
