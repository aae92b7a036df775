"""The task in which each text has exactly one label: softmax, cross-entropy, and the top class."""

from collections.abc import Iterator, Sequence

import numpy as np

from textcnn.base.arrays import Array1d, Bools1d, Bools2d, Floats1d, Floats2d, Ints1d, Ints2d
from textcnn.labels.metrics import ClassMetrics, Metrics
from textcnn.labels.task import Task, Tensor


class SingleLabel(Task):
    """A prediction of -1 is no label, and counts as wrong."""

    name = "single"
    is_exclusive = True

    def encode(self, numbers: Sequence[Sequence[int]], classes: int) -> Ints1d:
        return np.array([row[0] if row else -1 for row in numbers], np.int64)

    def from_ranking(self, numbers: Ints2d) -> Ints1d:
        return numbers[:, 0].astype(np.int64)

    def matrix(self, answers: Ints1d, classes: int) -> Bools2d:
        chosen: Bools2d = answers[:, None] == np.arange(classes)
        return chosen

    def packed(self, answers: Ints1d) -> Array1d[np.int16]:
        return answers.astype(np.int16)

    def unpacked(self, stored: Array1d[np.int16], classes: int) -> Ints1d:
        return stored

    def log_probabilities(self, logits: Floats2d) -> Floats2d:
        shifted = logits - logits.max(1, keepdims=True)
        result: Floats2d = shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
        return result

    def centred(self, weights: Floats2d) -> Floats2d:
        """With a mean of zero over the classes, a score's sign says for or against."""
        return np.asarray(weights - weights.mean(-1, keepdims=True), np.float32)

    def losses(self, logits: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
        smoothed = targets * (1 - smoothing) + smoothing / targets.shape[1]
        return -(logits.log_softmax(1) * smoothed).sum(1)

    def log_loss(
        self, logits: Floats2d, targets: Floats2d, smoothing: float = 0.0
    ) -> tuple[float, Floats2d]:
        smoothed = targets.astype(np.float64) * (1 - smoothing) + smoothing / targets.shape[1]
        predicted = self.log_probabilities(logits)
        return -float((smoothed * predicted).sum()), np.exp(predicted) - smoothed

    def one_against_rest(self, targets: Floats2d) -> Iterator[tuple[Bools1d, Floats1d]]:
        likeliest = targets.argmax(1)
        sureness = targets.max(1)
        for number in range(targets.shape[1]):
            positive = likeliest == number
            balance = len(targets) / targets.shape[1] / max(positive.sum(), 1)
            yield positive, np.where(positive, balance, 1.0) * sureness

    def answers(self, logits: Floats2d) -> Ints1d:
        top: Ints1d = logits.argmax(1)
        return top

    def cutoffs(self, probabilities: Floats2d, truth: Ints1d) -> tuple[float, ...]:
        return ()

    def uncertainty(self, probabilities: Floats2d) -> Floats1d:
        top_two = np.sort(probabilities, axis=1)[:, -2:]
        return 1 - (top_two[:, 1] - top_two[:, 0])

    def doubt(self, probabilities: Floats2d, given: Ints1d) -> Floats1d:
        return np.where(given >= 0, probabilities.max(1) - self.confidence(probabilities, given), 0)

    def confidence(self, probabilities: Floats2d, answers: Ints1d) -> Floats1d:
        return np.where(answers >= 0, probabilities[np.arange(len(answers)), answers], 0.0)

    def measure(
        self,
        truth: Ints1d,
        predicted: Ints1d,
        names: Sequence[str],
        weights: Floats1d | None = None,
    ) -> Metrics:
        classes = len(names)
        cells = truth.astype(np.int64) * (classes + 1) + predicted % (classes + 1)
        rows, weighted = (
            np.bincount(cells, own, classes * (classes + 1)).reshape(classes, -1)
            for own in (None, weights)
        )
        sums = weighted.diagonal(), weighted.sum(1), weighted.sum(0)[:-1]
        right, total, answered = (float(part.sum()) for part in sums)
        return Metrics(
            rows=len(truth),
            accuracy=right / total,
            macro_f1=self.macro_f1(truth, predicted, weights),
            micro_f1=2 * right / (total + answered),
            per_class={
                name: ClassMetrics.of(int(count), *map(float, of_class))
                for name, count, *of_class in zip(names, rows.sum(1), *sums, strict=True)
            },
            labels=list(names),
            confusion=rows.tolist(),
        )

    def macro_f1(self, truth: Ints1d, predicted: Ints1d, weights: Floats1d | None = None) -> float:
        """The mean F1 of the classes that have rows. A class without rows cannot be scored."""
        counts = np.ones(len(truth)) if weights is None else weights
        support = np.bincount(truth, counts)
        size = len(support)
        right = np.bincount(truth, counts * (truth == predicted))
        called = np.bincount(predicted + 1, counts, size + 1)[1 : size + 1]
        return float(np.mean(2 * right[support > 0] / (support + called)[support > 0]))
