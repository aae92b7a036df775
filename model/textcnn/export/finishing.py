"""From a checkpoint to a model file: quantise, calibrate, record the references, set thresholds."""

import dataclasses
import json

import numpy as np

from textcnn.artifact.model_file import ModelFile
from textcnn.artifact.provenance import Provenance, Validation
from textcnn.artifact.sections import (
    Calibration,
    DriftReference,
    HeldOutScores,
    Model,
    TrainingRecord,
)
from textcnn.base.progress import Note, OnProgress, ignore
from textcnn.data.dataset import Dataset
from textcnn.errors import SettingsError, TextCNNError
from textcnn.evaluation.baseline import baseline_answers
from textcnn.evaluation.policy import HeldOut, fit_policy
from textcnn.export.quantising import quantisation_loss, quantise
from textcnn.inference.classifier import Classifier
from textcnn.inference.field_engine import engine_for
from textcnn.inference.probes import answer_probes, probe_texts
from textcnn.labels.policy import Policy, Targets
from textcnn.settings import ExportSettings
from textcnn.traffic.features import text_features
from textcnn.training.calibration import fit_temperature
from textcnn.training.checkpoint import Checkpoint


def export(
    checkpoint: Checkpoint,
    data: Dataset,
    settings: ExportSettings,
    predecessor: Targets | None = None,
    on_progress: OnProgress = ignore,
) -> Classifier:
    """`data` is what `checkpoint` was trained on. `predecessor` is from the registry."""
    if data.fingerprint() != checkpoint.origin.data_hash:
        raise TextCNNError(f"The checkpoint was not trained on {data.name}. Train again.")
    labels, held_out = checkpoint.labels, data.take(checkpoint.validation_rows)
    truth = labels.numbers(held_out.labels)

    validated = Model(checkpoint.text, labels, *quantise(checkpoint.validated))
    logits, _ = engine_for(validated).logits(held_out.texts)
    loss = quantisation_loss(
        labels.task, truth, checkpoint.validation_logits, logits, settings.max_quantisation_loss
    )
    calibration = Calibration(fit_temperature(logits, labels.targets(truth), labels.task))
    probabilities = np.exp(labels.task.log_probabilities(logits / calibration.temperature))
    labels = dataclasses.replace(labels, cutoffs=labels.task.cutoffs(probabilities, truth))
    validated = dataclasses.replace(validated, labels=labels, calibration=calibration)
    record = _record(Classifier(ModelFile.of(validated)), checkpoint, data, loss)

    final = Model(checkpoint.text, labels, *quantise(checkpoint.final), calibration, record=record)
    probes = answer_probes(final, engine_for(final), sorted(set(probe_texts(final.text))))
    inherited = (predecessor or Targets()).on_top_of(checkpoint.parent_targets)
    policy = _policy(
        final, settings, inherited if settings.keep_targets else Targets(), on_progress
    )
    file = ModelFile.of(dataclasses.replace(final, probes=probes, policy=policy))
    if len(file.content) > checkpoint.max_bytes:
        raise SettingsError(
            f"The smallest model of this shape takes {len(file.content):,} bytes, and the budget "
            f"is {checkpoint.max_bytes:,}. Raise --max-size, or lower train.embedding_dim or "
            "train.widths."
        )
    return Classifier(file)


def _policy(
    model: Model, settings: ExportSettings, inherited: Targets, on_progress: OnProgress
) -> Policy:
    assert model.record
    targets = settings.targets.on_top_of(inherited)
    if targets == settings.targets:
        return fit_policy(model.labels, HeldOut.stored_in(model.record, model.labels), targets)
    described = json.dumps(inherited.as_dict(), ensure_ascii=False)
    try:
        policy = fit_policy(model.labels, HeldOut.stored_in(model.record, model.labels), targets)
    except SettingsError as error:
        raise SettingsError(
            f"The new model cannot keep the targets of the earlier one, {described}. {error} To "
            "train without them, and set new ones with `textcnn policy`, set "
            "export.keep_targets=false."
        ) from error
    on_progress(Note(f"Kept the targets of the earlier model: {described}."))
    return policy


def _record(
    validated: Classifier, checkpoint: Checkpoint, data: Dataset, quantisation_loss: float
) -> TrainingRecord:
    """Measure the model that has not seen the held-out rows, on those rows."""
    labels, task = checkpoint.labels, checkpoint.labels.task
    held_out = data.take(checkpoint.validation_rows)
    fitted = data.take(np.setdiff1d(np.arange(len(data)), checkpoint.validation_rows))
    truth, scores = labels.numbers(held_out.labels), validated.scores(held_out.texts)
    baseline = baseline_answers(fitted, labels, held_out.texts)
    metrics = task.measure(truth, validated.decide(scores).labels, labels.names)
    validation = Validation(
        len(truth),
        metrics.accuracy,
        metrics.macro_f1,
        task.macro_f1(truth, baseline),
        quantisation_loss,
    )
    # In a fixed random order, so that the file's arrays don't follow the rows of the user's file.
    random = np.random.default_rng(0)
    kept = random.permutation(len(truth))[: checkpoint.kept_rows]
    sample = data.take(random.permutation(len(data))[: len(kept)]).texts
    seen_ngrams = checkpoint.seen_ngrams
    return TrainingRecord(
        HeldOutScores(
            task.log_probabilities(validated.logits(held_out.texts))[kept].astype(np.float16),
            scores.familiarity[kept].astype(np.float32),
            task.packed(truth[kept]),
            task.packed(baseline[kept]),
        ),
        DriftReference(
            text_features(validated, held_out.texts, scores, seen_ngrams)[kept],
            text_features(validated, sample, validated.scores(sample), seen_ngrams),
            seen_ngrams,
        ),
        checkpoint.row_hashes,
        Provenance(checkpoint.origin, checkpoint.outcome, validation),
    )
