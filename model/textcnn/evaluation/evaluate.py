"""Measuring an exported model on labelled rows, beside the linear baseline."""

import dataclasses
from itertools import compress

import numpy as np

from textcnn.data.dataset import Dataset, check_labels_fit
from textcnn.data.origins import LabelOrigin
from textcnn.evaluation.automation import Automation
from textcnn.evaluation.evaluate_outcome import Evaluation
from textcnn.evaluation.evidence import REASONS, Evidence, evidence_in
from textcnn.evaluation.out_of_fold import fair_scores, stored_places
from textcnn.evaluation.sampling import Sampling
from textcnn.evaluation.unmeasured import Unmeasured
from textcnn.inference.classifier import Classifier
from textcnn.labels.decision import LabelArray
from textcnn.labels.metrics import Metrics
from textcnn.labels.space import LabelSpace


def evaluate(
    classifier: Classifier, data: Dataset, training: Dataset | None = None
) -> Evaluation | Unmeasured:
    """With `training`, the baseline is fitted on it and measured on the same rows."""
    check_labels_fit(data, classifier.sections.labels)
    if not data.holds_model_answers and (data.origins == LabelOrigin.MODEL).all():
        return Unmeasured(
            classifier, data, dict.fromkeys(REASONS, 0) | {"model_labelled": len(data)}
        )
    if not len(evidence := evidence_in(data, classifier)):
        return Unmeasured(classifier, data, evidence.set_aside)
    return measure(classifier, data.take(evidence.places), evidence, training)


def measure(
    classifier: Classifier, data: Dataset, evidence: Evidence, training: Dataset | None = None
) -> Evaluation:
    """`data` has the rows of `evidence`."""
    labels = classifier.sections.labels.extended(data.labels)
    task = labels.task
    truth = labels.numbers(data.labels)
    scores = fair_scores(classifier, data.texts)
    is_stored = stored_places(classifier, data.texts) >= 0
    decisions = classifier.sections.decide(scores)
    baseline = None
    baseline_seen = 0
    if training:
        from textcnn.evaluation.baseline import rival_answers  # It needs scikit-learn.

        answers = rival_answers(classifier, training, labels, data.texts)
        baseline = task.measure(truth, answers, labels.names, evidence.sampling.weights)
        baseline_seen = sum(map(set(training.texts).__contains__, compress(data.texts, ~is_stored)))
    predicted = labels.translated(decisions.labels, classifier.sections.labels)
    by_parent = None
    if classifier.sections.policy.accept_parent is not None:
        parents = decisions.parents
        right = np.zeros(len(data), np.bool_)
        own = classifier.sections.labels
        right[parents >= 0] = own.are_under(own.numbers(data.labels), parents)
        by_parent = Automation.of(parents >= 0, right, evidence.sampling)
    return Evaluation(
        classifier,
        data,
        evidence,
        labels,
        truth,
        predicted,
        task.confidence(scores.probabilities, decisions.labels),
        decisions.accepted,
        _with_intervals(labels, truth, predicted, evidence.sampling),
        baseline,
        baseline_seen,
        by_parent,
        scores,
        int(is_stored.sum()),
    )


def _with_intervals(
    labels: LabelSpace, truth: LabelArray, predicted: LabelArray, sampling: Sampling
) -> Metrics:
    metrics = labels.task.measure(truth, predicted, labels.names, sampling.weights)
    per_class = {}
    for name, has, got in zip(
        labels.names, labels.matrix(truth).T, labels.matrix(predicted).T, strict=True
    ):
        per_class[name] = dataclasses.replace(
            metrics.per_class[name],
            precision_interval=sampling[got].interval(has[got]) if got.any() else None,
            recall_interval=sampling[has].interval(got[has]) if has.any() else None,
        )
    return dataclasses.replace(metrics, per_class=per_class)
