"""What depends on the kind of task. Kernels give logits, and a `Task` does the rest."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from textcnn.base.arrays import Floats1d, Floats2d, Ints1d, Ints2d
from textcnn.labels.decision import Scores
from textcnn.labels.metrics import Metrics

Tensor = Any  # torch's, which this folder must not import


class Task(ABC):
    """In every method, logits, probabilities and targets have the shape (texts, classes)."""

    name: ClassVar[str]

    # The link, from logits to probabilities

    @abstractmethod
    def link_in_place(self, logits: Floats2d, signals: Floats2d) -> None:
        """Turn `logits` into probabilities, and add each text's scope score to `signals`.

        The two are then the fields of `Scores`. This is the fast path, for prediction.
        """

    @abstractmethod
    def log_probabilities(self, logits: Floats2d) -> Floats2d:
        """The logarithm of the same link, for training and export."""

    @abstractmethod
    def centred(self, weights: Floats2d) -> Floats2d:
        """Remove from (rows, classes) weights whatever does not change the probabilities."""

    # The loss

    @abstractmethod
    def targets(self, answers: Ints1d, classes: int) -> Floats2d:
        """What a model should learn to give for rows with these class numbers."""

    @abstractmethod
    def losses(self, logits: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        """Each row's loss, as a tensor with a gradient."""

    @abstractmethod
    def log_loss(
        self, logits: Floats2d, targets: Floats2d, smoothing: float = 0.0
    ) -> tuple[float, Floats2d]:
        """The sum of the same losses, and its gradient for each logit, without torch."""

    # The decision

    @abstractmethod
    def answers(self, scores: Floats2d) -> Ints1d:
        """The class numbers that logits or probabilities give when there are no thresholds."""

    @abstractmethod
    def decide(self, scores: Scores, thresholds: Floats2d) -> Ints2d:
        """The two rows of `Decisions`, under the thresholds from `Policy.thresholds`."""

    @abstractmethod
    def confidence(self, probabilities: Floats2d, answers: Ints1d) -> Floats1d:
        """How sure the model is of each of `answers`. 0 where there is no label."""

    # The metrics

    @abstractmethod
    def measure(self, truth: Ints1d, predicted: Ints1d, names: Sequence[str]) -> Metrics:
        """All the figures, for class numbers that count in `names`."""

    @abstractmethod
    def macro_f1(self, truth: Ints1d, predicted: Ints1d, weights: Ints1d | None = None) -> float:
        """The one figure that models are compared by. `weights` says how often each row counts."""
