"""Measuring an exported model on labelled rows, beside the linear baseline."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from textcnn.arrays import Bools, Floats, Ints
from textcnn.data.dataset import Dataset
from textcnn.evaluation.metrics import Metrics, calibration_error, measure
from textcnn.evaluation.unseen import check_labels_fit, class_numbers, merged_labels, trained_on
from textcnn.evaluation.wording import Sentence
from textcnn.inference.classifier import Classifier


@dataclass(frozen=True)
class Automation:
    """What thresholds do to some rows."""

    share: float  # accepted without a person
    precision: float | None  # of the accepted rows; None if there are none

    @classmethod
    def of(cls, accepted: Bools, right: Bools) -> "Automation":
        return cls(
            float(accepted.mean()), float(right[accepted].mean()) if accepted.any() else None
        )


@dataclass(frozen=True)
class UnseenFigures:
    """The figures for the rows that the model did not train on."""

    rows: int
    accuracy: float
    macro_f1: float
    automation: Automation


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
    baseline_seen: int = 0  # rows that the baseline was fitted on

    @property
    def right(self) -> Bools:
        right: Bools = self.truth == self.predicted
        return right

    @property
    def automation(self) -> Automation:
        """What the model's own thresholds deliver. Without any, it accepts all that it can read."""
        return Automation.of(self.accepted, self.right)

    @property
    def unseen(self) -> UnseenFigures | None:
        """None unless the model trained on some of the rows and not on others."""
        if self.seen.all() or not self.seen.any():
            return None
        new = ~self.seen
        own = measure(self.truth[new], self.predicted[new], self.metrics.labels)
        automation = Automation.of(self.accepted[new], self.right[new])
        return UnseenFigures(own.rows, own.accuracy, own.macro_f1, automation)

    @property
    def unknown_labels(self) -> list[str]:
        return self.metrics.labels[len(self.classifier.labels) :]

    @property
    def absent_labels(self) -> list[str]:
        return [name for name, own in self.metrics.per_class.items() if not own.support]

    @property
    def rows_without_answer(self) -> int:
        return int((self.predicted < 0).sum())

    @property
    def notes(self) -> list[str]:
        return [caveat.in_language("en") for caveat in self.caveats]

    @property
    def caveats(self) -> list[Sentence]:
        """What a reader must know about the figures. The terminal and the report both say it."""
        caveats, rows = [], len(self.seen)
        if self.seen.any():
            caveats.append(Sentence("seen", {"seen": int(self.seen.sum()), "rows": rows}))
        if unseen := self.unseen:
            caveats.append(Sentence("unseen", vars(unseen) | {"share": unseen.automation.share}))
        if self.baseline_seen > self.seen.sum():
            caveats.append(Sentence("baseline_seen", {"seen": self.baseline_seen}))
        if unknown := self.unknown_labels:
            count = int((self.truth >= len(self.classifier.labels)).sum())
            caveats.append(Sentence("unknown_labels", {"labels": _listed(unknown), "rows": count}))
        if self.rows_without_answer:
            caveats.append(Sentence("no_label", {"rows": self.rows_without_answer}))
        if self.absent_labels:
            caveats.append(Sentence("absent_labels", {"labels": _listed(self.absent_labels)}))
        return caveats

    def headline(self) -> dict[str, Any]:
        figures: dict[str, Any] = {
            "rows": self.metrics.rows,
            "accuracy": self.metrics.accuracy,
            "macro_f1": self.metrics.macro_f1,
            "calibration_error": calibration_error(self.confidence, self.right),
            "share_accepted": float(self.accepted.mean()),
            "automation": dataclasses.asdict(self.automation),
            "rows_without_answer": self.rows_without_answer,
            "rows_seen_in_training": int(self.seen.sum()),
        }
        if self.accepted.any():
            figures["precision_of_accepted"] = float(self.right[self.accepted].mean())
        if self.unseen:
            figures["unseen"] = dataclasses.asdict(self.unseen)
        if self.baseline:
            figures["baseline"] = {
                "accuracy": self.baseline.accuracy,
                "macro_f1": self.baseline.macro_f1,
            }
        return figures

    def as_dict(self) -> dict[str, Any]:
        version = {"model_version": self.classifier.version, "unknown_labels": self.unknown_labels}
        return dataclasses.asdict(self.metrics) | self.headline() | version


def _listed(labels: list[str], most: int = 20) -> str:
    return ", ".join(labels[:most]) + ", ..." * (len(labels) > most)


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
        sum(map(set(training.texts).__contains__, data.texts)) if training else 0,
    )
