"""From a checkpoint to a model file: quantise, calibrate, record the references, set thresholds."""

import dataclasses
import json

import numpy as np

from textcnn.artifact.model_file import ModelFile
from textcnn.artifact.sections import (
    Calibration,
    Model,
)
from textcnn.base.progress import Note, OnProgress, ignore
from textcnn.data.dataset import Dataset
from textcnn.errors import SettingsError, TextCNNError
from textcnn.evaluation.policy import HeldOut, fit_policy
from textcnn.export.quantising import quantisation_loss, quantise
from textcnn.export.recording import training_record
from textcnn.inference.classifier import Classifier
from textcnn.inference.field_engine import engine_for
from textcnn.inference.probes import answer_probes, probe_texts
from textcnn.labels.policy import Policy, Targets
from textcnn.settings import ExportSettings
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
    labels, truth = (
        checkpoint.labels,
        checkpoint.labels.numbers(data.labels)[checkpoint.validation_rows],
    )
    models = [
        Model(x.text, labels, *quantise(x.weights, checkpoint.lexicon))
        for x in checkpoint.validated
    ]
    logits = np.vstack([
        engine_for(model).logits(data.take(fold.held_rows).texts)[0]
        for model, fold in zip(models, checkpoint.validated, strict=True)
    ])  # fmt: skip
    loss = quantisation_loss(
        labels.task, truth, checkpoint.validation_logits, logits, settings.max_quantisation_loss
    )
    calibration = Calibration(fit_temperature(logits, labels.targets(truth), labels.task))
    probabilities = np.exp(labels.task.log_probabilities(logits / calibration.temperature))
    labels = dataclasses.replace(labels, cutoffs=labels.task.cutoffs(probabilities, truth))
    models = [dataclasses.replace(x, labels=labels, calibration=calibration) for x in models]
    record = training_record([Classifier(ModelFile.of(x)) for x in models], checkpoint, data, loss)
    final = Model(
        checkpoint.text,
        labels,
        *quantise(checkpoint.final, checkpoint.lexicon),
        calibration,
        record=record,
    )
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
