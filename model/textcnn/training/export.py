"""From a checkpoint to a model file: quantise, check, calibrate, and record the references."""

import dataclasses
from typing import Any

import numpy as np
from scipy.special import log_softmax

from textcnn.arrays import Floats, Ints
from textcnn.data.dataset import Dataset
from textcnn.errors import SettingsError, TextCNNError
from textcnn.evaluation.baseline import baseline_answers
from textcnn.evaluation.metrics import macro_f1, measure
from textcnn.evaluation.policy import HeldOut, with_policy
from textcnn.inference.classifier import Classifier
from textcnn.inference.features import as_columns, text_features
from textcnn.inference.model_file import ModelFile
from textcnn.inference.probes import probe_texts
from textcnn.settings import ExportSettings
from textcnn.text.shape_rules import ShapeRules
from textcnn.training.calibration import fit_temperature
from textcnn.training.checkpoint import Checkpoint


def export(checkpoint: Checkpoint, data: Dataset, settings: ExportSettings) -> ModelFile:
    """`data` is what `checkpoint` was trained on."""
    if data.fingerprint() != checkpoint.provenance["data_hash"]:
        raise TextCNNError(f"The checkpoint was not trained on {data.name}. Train again.")
    answers = data.positions_in(checkpoint.labels)
    rows = checkpoint.validation_rows
    texts, truth = [data.texts[row] for row in rows], answers[rows]
    validated = ModelFile(
        checkpoint.labels,
        checkpoint.vocabulary,
        checkpoint.script_table,
        checkpoint.widths,
        checkpoint.validated.quantise(),
        ShapeRules(codes=tuple(checkpoint.codes)),
        seen_ngrams=checkpoint.seen_ngrams,
        row_hashes=checkpoint.row_hashes,
    )
    logits = np.log(Classifier(validated).predict_proba(texts) + 1e-300)
    loss = check_quantisation(
        truth, checkpoint.validation_logits, logits, settings.max_quantisation_loss
    )
    validated = dataclasses.replace(validated, temperature=fit_temperature(logits, truth))

    classifier = Classifier(validated)
    scores = classifier.scores(texts)
    fitted = np.setdiff1d(np.arange(len(data)), rows)
    baseline = baseline_answers([data.texts[row] for row in fitted], answers[fitted], texts)
    features = text_features(classifier, texts, scores)
    # In a fixed random order, so that the file's arrays don't follow the rows of the user's file.
    random = np.random.default_rng(0)
    kept = random.permutation(len(rows))[: checkpoint.kept_rows]
    sample = [data.texts[row] for row in random.permutation(len(data))[: len(kept)]]
    metrics = measure(truth, features["predicted"], checkpoint.labels)
    validation: dict[str, Any] = {
        "rows": len(rows),
        "accuracy": metrics.accuracy,
        "macro_f1": metrics.macro_f1,
        "baseline_macro_f1": macro_f1(truth, baseline),
        "quantisation_loss": loss,
    }
    model = dataclasses.replace(
        validated,
        weights=checkpoint.final.quantise(),
        provenance=checkpoint.provenance | {"validation": validation},
        held_out={
            "log_probabilities": log_softmax(logits / validated.temperature, 1)[kept].astype("f2"),
            "familiarity": scores.familiarity[kept].astype(np.float32),
            "labels": truth[kept].astype(np.int16),
            "baseline": baseline[kept].astype(np.int16),
        },
        reference=as_columns(features[kept]),
        population=as_columns(text_features(classifier, sample, classifier.scores(sample))),
    )
    model = with_policy(with_probes(model), HeldOut.stored_in(model), settings)
    size, most = len(model.to_bytes()), checkpoint.provenance["parameters"]["max_size"]
    if size > most:
        raise SettingsError(
            f"The smallest model of this shape takes {size:,} bytes, and the budget is {most:,}. "
            "Raise --max-size, or lower train.embedding_dim or train.widths."
        )
    return model


def check_quantisation(truth: Ints, exact: Floats, quantised: Floats, most_points: float) -> float:
    """The macro-F1 points that int8 costs. Fails above `most_points`, after sparing one row."""
    before, after = exact.argmax(1), quantised.argmax(1)
    reference = macro_f1(truth, before)
    spared = macro_f1(truth, after)
    for row in np.flatnonzero(before != after):
        restored = after.copy()
        restored[row] = before[row]
        spared = max(spared, macro_f1(truth, restored))
    loss = 100 * (reference - macro_f1(truth, after))
    if 100 * (reference - spared) > most_points:
        raise TextCNNError(
            f"Quantising costs {loss:.2f} points of macro-F1 on {len(truth):,} validation rows, "
            f"and export.max_quantisation_loss is {most_points}. Train with another train.seed, "
            "add rows to the rarest classes, or raise that setting."
        )
    return loss


def with_probes(model: ModelFile) -> ModelFile:
    classifier, texts = Classifier(model), sorted(set(probe_texts(model.vocabulary)))
    tokens = {text: [token.text for token in classifier.tokenizer.tokenize(text)] for text in texts}
    answers = classifier.predict_proba(texts).astype(np.float32)
    return dataclasses.replace(model, probe_tokens=tokens, probe_probabilities=answers)
