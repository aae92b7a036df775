"""The figures that a `Task` measures."""

import math
from dataclasses import dataclass

Interval = tuple[float, float]


@dataclass(frozen=True)
class ClassMetrics:
    support: int  # rows that belong to the class
    precision: float | None  # None if the class was never predicted
    recall: float | None  # None if it has no rows
    f1: float | None
    precision_interval: Interval | None
    recall_interval: Interval | None

    @classmethod
    def of(cls, right: int, support: int, predicted: int) -> "ClassMetrics":
        return cls(
            support,
            right / predicted if predicted else None,
            right / support if support else None,
            2 * right / (support + predicted) if support else None,
            wilson_interval(right, predicted) if predicted else None,
            wilson_interval(right, support) if support else None,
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


def wilson_interval(hits: int, rows: int, z: float = 1.96) -> Interval:
    """A 95% interval for a share."""
    centre = (hits + z * z / 2) / (rows + z * z)
    half = z * math.sqrt(hits * (rows - hits) / max(rows, 1) + z * z / 4) / (rows + z * z)
    return max(centre - half, 0.0), min(centre + half, 1.0)
