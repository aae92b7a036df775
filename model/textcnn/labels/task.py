"""What depends on the kind of task.

A `Task` serves training, measuring and the search for thresholds. A finished model answers through
core/src/decide.c, which has the same link and the same decision.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from textcnn.base.arrays import (
    AnyArray,
    Array1d,
    Bools1d,
    Bools2d,
    Floats1d,
    Floats2d,
    Ints2d,
)
from textcnn.labels.decision import LabelArray
from textcnn.labels.metrics import Metrics

Tensor = Any  # torch's, which this folder must not import


class Task(ABC):
    """In every method, logits, probabilities and targets have the shape (texts, classes)."""

    name: ClassVar[str]
    is_exclusive: ClassVar[bool]  # whether the probabilities of the classes add up to 1

    # Answers, which each task lays out in its own way

    @abstractmethod
    def encode(self, numbers: Sequence[Sequence[int]], classes: int) -> LabelArray:
        """From each row's class numbers."""

    @abstractmethod
    def from_ranking(self, numbers: Ints2d) -> LabelArray:
        """From (rows, classes): each row's class numbers, and then -1."""

    @abstractmethod
    def matrix(self, answers: LabelArray, classes: int) -> Bools2d:
        """For each row and class, whether the row has that class."""

    @abstractmethod
    def packed(self, answers: LabelArray) -> Array1d[np.int16]:
        """As a model file stores them."""

    @abstractmethod
    def unpacked(self, stored: Array1d[np.int16], classes: int) -> LabelArray: ...

    # The link, from logits to probabilities

    @abstractmethod
    def log_probabilities(self, logits: Floats2d) -> Floats2d:
        """The logarithm of the same link, for training and export."""

    @abstractmethod
    def centred(self, weights: Floats2d) -> Floats2d:
        """Remove from (rows, classes) weights whatever does not change the probabilities."""

    # The loss

    @abstractmethod
    def losses(self, logits: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        """Each row's loss, as a tensor with a gradient."""

    @abstractmethod
    def log_loss(
        self, logits: Floats2d, targets: Floats2d, smoothing: float = 0.0
    ) -> tuple[float, Floats2d]:
        """The sum of the same losses, and its gradient for each logit, without torch."""

    @abstractmethod
    def one_against_rest(self, targets: Floats2d) -> Iterator[tuple[Bools1d, Floats1d]]:
        """For a classifier of each class in turn: which rows have it, and what each row counts."""

    # The decision

    @abstractmethod
    def answers(self, logits: Floats2d) -> LabelArray:
        """What the logits say when there are no thresholds at all."""

    @abstractmethod
    def cutoffs(self, probabilities: Floats2d, truth: LabelArray) -> tuple[float, ...]:
        """For each class, the probability from which a text gets it. Empty if there is none."""

    @abstractmethod
    def confidence(self, probabilities: Floats2d, answers: LabelArray) -> Floats1d:
        """The probability that each row's answer is right as a whole."""

    @abstractmethod
    def uncertainty(self, probabilities: Floats2d) -> Floats1d:
        """From 0 to 1: how nearly each row got another answer."""

    @abstractmethod
    def doubt(self, probabilities: Floats2d, given: LabelArray) -> Floats1d:
        """From 0 to 1: how strongly the probabilities dispute each row's given labels."""

    # The metrics

    def right(self, truth: LabelArray, predicted: LabelArray) -> Bools1d:
        """A row is right only if it has all of its labels, and no other."""
        agrees: AnyArray = truth == predicted
        return np.asarray(agrees.all(tuple(range(1, agrees.ndim))))

    @abstractmethod
    def measure(
        self,
        truth: LabelArray,
        predicted: LabelArray,
        names: Sequence[str],
        weights: Floats1d | None = None,
    ) -> Metrics:
        """All the figures, for class numbers that count in `names`."""

    @abstractmethod
    def macro_f1(
        self, truth: LabelArray, predicted: LabelArray, weights: Floats1d | None = None
    ) -> float:
        """The one figure that models are compared by. `weights` says how much each row counts."""
