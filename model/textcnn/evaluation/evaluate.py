"""Measuring an exported model on labelled rows, beside the linear baseline."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from textcnn.arrays import Bools, Floats, Ints
from textcnn.data.dataset import Dataset
from textcnn.evaluation.metrics import Metrics, calibration_error, measure
from textcnn.evaluation.unseen import check_labels_fit, class_numbers, merged_labels, trained_on
from textcnn.inference.classifier import Classifier


@dataclass(frozen=True)
class Evaluation:
    classifier: Classifier
    data: Dataset
    truth: Ints  # positions in `metrics.labels`: the model's classes, then any that it lacks
    predicted: Ints
    confidence: Floats
    accepted: Bools
    seen: Bools  # rows that the model trained on
    metrics: Metrics
    baseline: Metrics | None

    @property
    def right(self) -> Bools:
        right: Bools = self.truth == self.predicted
        return right

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.seen.any():
            notes.append(
                f"The model trained on {self.seen.sum():,} of these {len(self.seen):,} rows, "
                "so the figures for all rows are better than new texts will get."
            )
        if unknown := self.metrics.labels[len(self.classifier.labels) :]:
            notes.append(f"The model has no class {', '.join(unknown)}: those rows count as wrong.")
        if absent := [name for name, own in self.metrics.per_class.items() if not own.support]:
            notes.append(f"No rows of {', '.join(absent[:10])}: macro-F1 leaves those classes out.")
        return notes

    def headline(self) -> dict[str, Any]:
        figures: dict[str, Any] = {
            "rows": self.metrics.rows,
            "accuracy": self.metrics.accuracy,
            "macro_f1": self.metrics.macro_f1,
            "calibration_error": calibration_error(self.confidence, self.right),
            "share_accepted": float(self.accepted.mean()),
            "rows_seen_in_training": int(self.seen.sum()),
        }
        if self.accepted.any():
            figures["precision_of_accepted"] = float(self.right[self.accepted].mean())
        if self.seen.any() and not self.seen.all():
            fresh = measure(self.truth[~self.seen], self.predicted[~self.seen], self.metrics.labels)
            figures["unseen"] = {"accuracy": fresh.accuracy, "macro_f1": fresh.macro_f1}
        if self.baseline:
            figures["baseline"] = {
                "accuracy": self.baseline.accuracy,
                "macro_f1": self.baseline.macro_f1,
            }
        return figures

    def as_dict(self) -> dict[str, Any]:
        version = {"model_version": self.classifier.version}
        return dataclasses.asdict(self.metrics) | self.headline() | version


def evaluate(classifier: Classifier, data: Dataset, training: Dataset | None = None) -> Evaluation:
    """With `training`, the baseline is fitted on it and measured on the same rows."""
    labels = merged_labels(classifier.labels, data.labels)
    truth = class_numbers(data.labels, labels)
    check_labels_fit(data, classifier.labels)
    scores = classifier.scores(data.texts)
    predicted, reasons = classifier.model.policy.decide(classifier.labels, scores)
    baseline = None
    if training:
        from textcnn.evaluation.baseline import baseline_answers

        known = class_numbers(training.labels, labels)
        baseline = measure(truth, baseline_answers(training.texts, known, data.texts), labels)
    return Evaluation(
        classifier,
        data,
        truth,
        predicted,
        np.where(predicted >= 0, scores.probabilities[np.arange(len(truth)), predicted], 0.0),
        reasons == 0,
        trained_on(classifier, data.texts),
        measure(truth, predicted, labels),
        baseline,
    )
