"""Measuring the validated models on the rows that they have not seen, for the model's record."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textcnn.artifact.provenance import Provenance, Validation
from textcnn.artifact.sections import (
    DriftReference,
    HeldOutScores,
    Model,
    TrafficSample,
    TrainingRecord,
)
from textcnn.base.arrays import Bytes1d, Floats1d, Floats2d, Ints1d, Records1d
from textcnn.data.dataset import Dataset
from textcnn.evaluation.baseline import baseline_answers
from textcnn.evaluation.sampling import Sampling
from textcnn.inference.engine import Engine
from textcnn.inference.fingerprints import row_hashes
from textcnn.labels.decision import LabelArray, Scores
from textcnn.labels.metrics import wilson_interval
from textcnn.traffic.features import Meter
from textcnn.training.checkpoint import Checkpoint, ValidatedFold

_RESAMPLES = 300


class _Measured(NamedTuple):
    """For each held-out row."""

    answers: LabelArray
    baseline: LabelArray
    log_probabilities: Floats2d
    familiarity: Floats1d
    features: Records1d


class FoldModel(NamedTuple):
    """One of `checkpoint.validated`, quantised and calibrated."""

    sections: Model
    engine: Engine  # of the same weights at a temperature of 1, which came before the calibration

    def logits_and_scores(self, texts: Sequence[str]) -> tuple[Floats2d, Scores]:
        logits, signals = self.engine.unlinked(texts)
        logits /= self.sections.calibration.temperature
        return logits, self.engine.linked(logits, signals)

    def features(self, texts: Sequence[str], scores: Scores, seen_ngrams: Bytes1d) -> Records1d:
        return Meter(self.engine, self.sections.labels, seen_ngrams).measure(texts, scores).features


def training_record(
    models: Sequence[FoldModel], checkpoint: Checkpoint, data: Dataset, quantisation_loss: float
) -> TrainingRecord:
    labels = checkpoint.labels
    task = labels.task
    each = (
        _measure(model, fold, data, checkpoint.origin.rows)
        for model, fold in zip(models, checkpoint.validated, strict=True)
    )
    held = _Measured(*map(np.concatenate, zip(*each, strict=True)))
    rows = data.take(checkpoint.validation_rows)
    truth = labels.numbers(rows.labels)
    validation = _validation(checkpoint, rows, held, quantisation_loss)
    kept = stored_rows(checkpoint)
    sample = data.take(np.random.default_rng(1).permutation(len(data))[: len(kept)]).texts
    _, scores = models[0].logits_and_scores(sample)
    seen = checkpoint.validated[0].seen_ngrams
    population = models[0].features(sample, scores, seen)
    return TrainingRecord(
        HeldOutScores(
            held.log_probabilities[kept].astype(np.float16),
            held.familiarity[kept].astype(np.float32),
            task.packed(truth[kept]),
            task.packed(held.baseline[kept]),
            checkpoint.groups[kept],
            _traffic_sample(checkpoint, rows.take(kept)) if validation.is_traffic else None,
        ),
        DriftReference(held.features[kept], population, checkpoint.seen_ngrams),
        checkpoint.row_hashes,
        Provenance(checkpoint.origin, checkpoint.outcome, validation),
        checkpoint.row_sketches,
    )


def _traffic_sample(checkpoint: Checkpoint, rows: Dataset) -> TrafficSample:
    hashes = row_hashes(checkpoint.text.scan(rows.texts))
    return TrafficSample(hashes, rows.sampling_weights.astype(np.float32))


def _validation(
    checkpoint: Checkpoint,
    rows: Dataset,
    held: _Measured,
    quantisation_loss: float,
) -> Validation:
    task = checkpoint.labels.task
    counts = checkpoint.groups >= 0
    unmeasured = Validation(
        rows=0,
        accuracy=None,
        macro_f1=None,
        baseline_macro_f1=None,
        quantisation_loss=quantisation_loss,
        folds=len(checkpoint.validated),
        fitted_rows=len(checkpoint.validated[0].fitted_rows),
        macro_f1_interval=(),
        set_aside=checkpoint.set_aside,
    )
    if not counts.any():
        return unmeasured
    truth = checkpoint.labels.numbers(rows.labels)[counts]
    answers = held.answers[counts]
    sampling = Sampling.of(checkpoint.groups, rows.weights)[counts]
    macro_f1 = task.macro_f1(truth, answers, sampling.weights)
    resampled = [task.macro_f1(truth, answers, drawn) for drawn in sampling.resamples(_RESAMPLES)]
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    # Where a few rows are all right, every resample agrees. The interval of a share is the least.
    count = float(sampling.effective_sizes()[-1])
    least = wilson_interval(macro_f1 * count, count)
    return dataclasses.replace(
        unmeasured,
        rows=len(truth),
        accuracy=sampling.share(task.right(truth, answers)),
        macro_f1=macro_f1,
        baseline_macro_f1=task.macro_f1(truth, held.baseline[counts], sampling.weights),
        macro_f1_interval=(min(low, least[0]), max(high, least[1])),
        is_traffic=rows.take(np.flatnonzero(counts)).is_traffic,
    )


def stored_rows(checkpoint: Checkpoint) -> Ints1d:
    """Places among the validation rows, in a random order, so as not to follow the user's file.

    If there is no room for all, those that are evidence come first.
    """
    order = np.random.default_rng(0).permutation(len(checkpoint.validation_rows))
    chosen = np.argsort(checkpoint.groups[order] < 0, kind="stable")[: checkpoint.kept_rows]
    return order[np.sort(chosen)]


def _measure(model: FoldModel, fold: ValidatedFold, data: Dataset, own_rows: int) -> _Measured:
    """The baseline learns only the user's own rows, which come first in `data`."""
    labels = model.sections.labels
    texts = data.take(fold.held_rows).texts
    fitted = data.take(fold.fitted_rows[fold.fitted_rows < own_rows])
    logits, scores = model.logits_and_scores(texts)
    return _Measured(
        model.sections.decide(scores).labels,
        baseline_answers(fitted if len(fitted) else data.take(fold.fitted_rows[:1]), labels, texts),
        labels.task.log_probabilities(logits),
        scores.familiarity,
        model.features(texts, scores, fold.seen_ngrams),
    )
