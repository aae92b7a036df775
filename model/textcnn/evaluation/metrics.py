"""Figures from true and predicted class numbers. A prediction of -1 is no label, and is wrong."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textcnn.arrays import Bools, Floats, Ints

Interval = tuple[float, float]


@dataclass(frozen=True)
class ClassMetrics:
    support: int
    precision: float | None  # None if the class was never predicted
    recall: float | None  # None if it has no rows
    f1: float | None
    precision_interval: Interval | None
    recall_interval: Interval | None


@dataclass(frozen=True)
class Metrics:
    rows: int
    accuracy: float
    macro_f1: float
    per_class: dict[str, ClassMetrics]
    labels: list[str]
    confusion: list[list[int]]  # [true][predicted], with a last column for no label


def confusion_matrix(truth: Ints, predicted: Ints, classes: int) -> Ints:
    cells = truth.astype(np.int64) * (classes + 1) + predicted % (classes + 1)
    return np.bincount(cells, minlength=classes * (classes + 1)).reshape(classes, classes + 1)


def macro_f1(truth: Ints, predicted: Ints, weights: Ints | None = None) -> float:
    """The mean F1 of the classes that have rows. A class without rows cannot be scored."""
    counts = np.ones(len(truth)) if weights is None else weights
    support = np.bincount(truth, counts)
    size = len(support)
    right = np.bincount(truth, counts * (truth == predicted))
    called = np.bincount(predicted + 1, counts, size + 1)[1 : size + 1]
    return float(np.mean(2 * right[support > 0] / (support + called)[support > 0]))


def wilson_interval(hits: int, rows: int, z: float = 1.96) -> Interval:
    """A 95% interval for a share."""
    centre = (hits + z * z / 2) / (rows + z * z)
    half = z * math.sqrt(hits * (rows - hits) / max(rows, 1) + z * z / 4) / (rows + z * z)
    return max(centre - half, 0.0), min(centre + half, 1.0)


def measure(truth: Ints, predicted: Ints, labels: Sequence[str]) -> Metrics:
    matrix = confusion_matrix(truth, predicted, len(labels))
    per_class = {}
    for at, label in enumerate(labels):
        right, support, called = (
            int(matrix[at, at]),
            int(matrix[at].sum()),
            int(matrix[:, at].sum()),
        )
        per_class[label] = ClassMetrics(
            support,
            right / called if called else None,
            right / support if support else None,
            2 * right / (support + called) if support else None,
            wilson_interval(right, called) if called else None,
            wilson_interval(right, support) if support else None,
        )
    accuracy, f1 = float(np.mean(truth == predicted)), macro_f1(truth, predicted)
    return Metrics(len(truth), accuracy, f1, per_class, list(labels), matrix.tolist())


def reliability(confidence: Floats, right: Bools, bins: int = 10) -> list[tuple[float, float, int]]:
    """Mean confidence, accuracy and rows, for each tenth of the confidence scale that has rows."""
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    parts = [which == at for at in np.unique(which)]
    return [(float(confidence[p].mean()), float(right[p].mean()), int(p.sum())) for p in parts]


def calibration_error(confidence: Floats, right: Bools) -> float:
    gaps = (abs(said - true) * rows for said, true, rows in reliability(confidence, right))
    return sum(gaps) / len(confidence)
