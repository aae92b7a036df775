"""From a checkpoint to a model file: quantise, calibrate, record the references, set thresholds."""

import dataclasses
from pathlib import Path

import numpy as np

from textcnn.artifact import format_3
from textcnn.artifact.model_file import ModelFile
from textcnn.artifact.sections import Calibration, Model, TrainingRecord
from textcnn.base.progress import Note, OnProgress, ignore, tell
from textcnn.data.dataset import Dataset
from textcnn.data.origins import LabelOrigin
from textcnn.data.source import Source
from textcnn.errors import SettingsError, TextCNNError
from textcnn.evaluation.held_out import HeldOut
from textcnn.evaluation.policy import fit_policy
from textcnn.export.quantising import quantisation_loss, quantise
from textcnn.export.recording import FoldModel, stored_rows, training_record
from textcnn.export.rule_checks import checked_rules, rules_in
from textcnn.inference.classifier import Classifier
from textcnn.inference.engine import Engine
from textcnn.inference.probes import answer_probes, probe_texts
from textcnn.labels.inheritance import Inheritance
from textcnn.labels.policy import Policy, Targets
from textcnn.labels.rules import Rule
from textcnn.labels.space import LabelSpace
from textcnn.settings import ExportSettings
from textcnn.training.calibration import fit_temperature, temperature_for
from textcnn.training.checkpoint import Checkpoint
from textcnn.training.folds import FEWEST_TO_TUNE_ON


def export(
    checkpoint: Checkpoint,
    data: Dataset,
    settings: ExportSettings,
    predecessor: Inheritance | None = None,
    on_progress: OnProgress = ignore,
) -> Classifier:
    """`data` is what `checkpoint` was trained on. `predecessor` is from the registry."""
    if data.fingerprint() != checkpoint.origin.data_hash:
        raise TextCNNError(f"The checkpoint was not trained on {data.name}. Train again.")
    data = checkpoint.rows_of(data)
    folds, loss = _calibrated_folds(checkpoint, data, settings)
    file = _plain_file(
        checkpoint, folds[0].sections, training_record(folds, checkpoint, data, loss)
    )
    inherited = (predecessor or Inheritance()).on_top_of(checkpoint.inheritance)
    if rules := _rules(file.model, settings, inherited, on_progress):
        file = file.with_policy(Policy(), rules)
    classifier = Classifier(file)
    texts = data.take(checkpoint.validation_rows[stored_rows(checkpoint)]).texts
    held_out = HeldOut.stored_in(classifier, texts)
    kept = inherited.targets if settings.keep_targets else Targets()
    policy = _policy(file.model.labels, held_out, settings.targets, kept, on_progress)
    return Classifier(file.with_policy(policy)) if policy.targets else classifier


def _calibrated_folds(
    checkpoint: Checkpoint, data: Dataset, settings: ExportSettings
) -> tuple[list[FoldModel], float]:
    """Also gives the points of macro-F1 that quantising costs."""
    labels = checkpoint.labels
    truth = labels.numbers(data.labels)[checkpoint.validation_rows]
    models = [
        Model(x.text, labels, *quantise(x.weights, checkpoint.lexicon))
        for x in checkpoint.validated
    ]
    engines = [Engine(format_3.write(model)) for model in models]
    held_texts = (data.take(fold.held_rows).texts for fold in checkpoint.validated)
    logits = np.vstack(list(map(Engine.logits, engines, held_texts)))
    loss = quantisation_loss(
        labels.task, truth, checkpoint.validation_logits, logits, settings.max_quantisation_loss
    )
    by_people = data.origins[checkpoint.validation_rows] != LabelOrigin.MODEL
    if by_people.sum() >= FEWEST_TO_TUNE_ON:
        logits = logits[by_people]
        truth = truth[by_people]
    temperature = fit_temperature(logits, labels.targets(truth), labels.task)
    if (accuracy := checkpoint.outcome.assumed_accuracy) and labels.task.is_exclusive:
        temperature = temperature_for(logits, accuracy, least=temperature)
    calibration = Calibration(temperature)
    probabilities = np.exp(labels.task.log_probabilities(logits / calibration.temperature))
    labels = dataclasses.replace(labels, cutoffs=labels.task.cutoffs(probabilities, truth))
    models = [dataclasses.replace(x, labels=labels, calibration=calibration) for x in models]
    return list(map(FoldModel, models, engines)), loss


def _plain_file(checkpoint: Checkpoint, calibrated: Model, record: TrainingRecord) -> ModelFile:
    """The final model, without thresholds or rules."""
    weights = quantise(checkpoint.final, checkpoint.lexicon)
    final = Model(checkpoint.text, calibrated.labels, *weights, calibrated.calibration)
    probes = answer_probes(final, sorted(set(probe_texts(final.text))))
    file = ModelFile.of(dataclasses.replace(final, probes=probes, record=record))
    if len(file.content) > checkpoint.max_bytes:
        raise SettingsError(
            f"The smallest model of this shape takes {len(file.content):,} bytes, and the budget "
            f"is {checkpoint.max_bytes:,}. Raise --max-size, or lower train.embedding_dim or "
            "train.widths."
        )
    return file


def _rules(
    model: Model, settings: ExportSettings, inherited: Inheritance, on_progress: OnProgress
) -> tuple[Rule, ...]:
    if settings.rules:
        rules, faults = rules_in(Source(Path(settings.rules)), model, on_progress)
    elif settings.keep_rules and inherited.rules:
        rules, faults = checked_rules(
            {f"Rule {at}": x for at, x in enumerate(inherited.rules, 1)}, model
        )
        on_progress(Note(f"Kept {len(rules):,} rule(s)."))
    else:
        return ()
    tell(on_progress, faults)
    return rules


def _policy(
    labels: LabelSpace,
    held_out: HeldOut,
    stated: Targets,
    inherited: Targets,
    on_progress: OnProgress,
) -> Policy:
    targets = stated.on_top_of(inherited)
    if targets == stated:
        return fit_policy(labels, held_out, targets)
    try:
        policy = fit_policy(labels, held_out, targets)
    except SettingsError as error:
        raise SettingsError(
            f"The new model cannot keep the targets of the earlier one, {inherited}. {error} To "
            "train without them, and set new ones with `textcnn policy`, set "
            "export.keep_targets=false."
        ) from error
    on_progress(Note(f"Kept the targets of the earlier model: {inherited}."))
    return policy
