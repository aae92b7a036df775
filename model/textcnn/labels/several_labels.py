"""The task in which a text may have several labels: a sigmoid and a cutoff for each class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import Array1d, Bools1d, Bools2d, Floats1d, Floats2d, Ints2d
from textcnn.labels.metrics import Metrics, measure_sets
from textcnn.labels.task import Task, Tensor

_TINY = 1e-12
_PRIOR_ROWS = 20  # A class's own F1 counts as much as the overall one once it has this many rows.
_BALANCE = 0.5  # A class's rows together count as its share of all rows, to this power.


@dataclass(frozen=True)
class SeveralLabels(Task):
    may_be_empty: bool = True  # If not, a text that passes no cutoff gets its likeliest class.

    name = "multi"
    is_exclusive = False

    def encode(self, numbers: Sequence[Sequence[int]], classes: int) -> Bools2d:
        """A class that is not known, -1, is left out."""
        chosen = np.zeros((len(numbers), classes + 1), np.bool_)
        rows = np.repeat(np.arange(len(numbers)), [len(row) for row in numbers])
        chosen[rows, [number for row in numbers for number in row]] = True
        return chosen[:, :-1]

    def from_ranking(self, numbers: Ints2d) -> Bools2d:
        chosen = np.zeros((len(numbers), numbers.shape[1] + 1), np.bool_)
        chosen[np.arange(len(numbers))[:, None], numbers] = True
        return chosen[:, :-1]

    def matrix(self, answers: Bools2d, classes: int) -> Bools2d:
        return np.pad(answers, ((0, 0), (0, classes - answers.shape[1])))

    def packed(self, answers: Bools2d) -> Array1d[np.int16]:
        """A bit for each class, from the lowest bit up. Each row starts a new number."""
        padded = np.pad(answers, ((0, 0), (0, -answers.shape[1] % 16)))
        return np.packbits(padded.ravel(), bitorder="little").view(np.int16)

    def unpacked(self, stored: Array1d[np.int16], classes: int) -> Bools2d:
        bits = np.unpackbits(stored.view(np.uint8), bitorder="little")
        return bits.reshape(-1, classes + -classes % 16)[:, :classes].astype(np.bool_)

    def log_probabilities(self, logits: Floats2d) -> Floats2d:
        result: Floats2d = -np.logaddexp(0, -logits)
        return result

    def centred(self, weights: Floats2d) -> Floats2d:
        return np.asarray(weights, np.float32)

    def losses(self, logits: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        smoothed = targets * (1 - smoothing) + smoothing / targets.shape[1]
        return (logits.logaddexp(logits.new_zeros(())) - logits * smoothed).sum(1)

    def log_loss(
        self, logits: Floats2d, targets: Floats2d, smoothing: float = 0.0
    ) -> tuple[float, Floats2d]:
        smoothed = targets.astype(np.float64) * (1 - smoothing) + smoothing / targets.shape[1]
        softplus = np.logaddexp(0, logits)
        return float((softplus - logits * smoothed).sum()), np.exp(logits - softplus) - smoothed

    def one_against_rest(self, targets: Floats2d) -> Iterator[tuple[Bools1d, Floats1d]]:
        for positive in targets.T > 0.5:
            balance = (len(targets) / max(positive.sum(), 1)) ** _BALANCE
            yield positive, np.where(positive, balance, 1.0)

    def answers(self, logits: Floats2d) -> Bools2d:
        return self._chosen(logits, np.zeros(logits.shape[1]), logits)

    def cutoffs(self, probabilities: Floats2d, truth: Bools2d) -> tuple[float, ...]:
        """With calibrated probabilities, F1 is highest at a cutoff of half that F1.

        So no cutoff is searched for, which a few rows would overfit (Lipton, Elkan and
        Narayanaswamy, 2014). A rare class's F1 is taken to be near that of all classes together.
        """
        cutoffs = np.full(truth.shape[1], 0.5)
        for _ in range(5):
            chosen = probabilities >= cutoffs
            hits = 2 * (chosen & truth).sum(0)
            sizes = chosen.sum(0) + truth.sum(0)
            overall = hits.sum() / max(sizes.sum(), 1)
            cutoffs = np.maximum(
                (hits + 2 * _PRIOR_ROWS * overall) / (sizes + 2 * _PRIOR_ROWS) / 2, 0.05
            )
        return tuple(np.round(cutoffs, 3).tolist())

    def confidence(self, probabilities: Floats2d, answers: Bools2d) -> Floats1d:
        together: Floats1d = np.where(answers, probabilities, 1 - probabilities).prod(1)
        return together

    def uncertainty(self, probabilities: Floats2d) -> Floats1d:
        nearest: Floats1d = 1 - np.abs(2 * probabilities - 1).min(1)
        return nearest

    def doubt(self, probabilities: Floats2d, given: Bools2d) -> Floats1d:
        strongest: Floats1d = np.maximum(2 * np.abs(given - probabilities).max(1) - 1, 0)
        return strongest

    def measure(
        self,
        truth: Bools2d,
        predicted: Bools2d,
        names: Sequence[str],
        weights: Floats1d | None = None,
    ) -> Metrics:
        return measure_sets(truth, predicted, names, weights)

    def macro_f1(
        self, truth: Bools2d, predicted: Bools2d, weights: Floats1d | None = None
    ) -> float:
        counts = np.ones(len(truth), np.float32) if weights is None else weights.astype(np.float32)
        right, support, called = (
            np.float64(counts @ x) for x in (truth & predicted, truth, predicted)
        )
        return float(
            np.sum(2 * right / np.maximum(support + called, 1e-9))
            / max(np.count_nonzero(support), 1)
        )

    def _chosen(self, values: Floats2d, cutoffs: Floats1d, closeness: Floats2d) -> Bools2d:
        chosen: Bools2d = values >= cutoffs
        if not self.may_be_empty:
            chosen[np.arange(len(chosen)), closeness.argmax(1)] = True
        return chosen
