"""The gate's check for harm: the answers that a model really gives to all of people's rows.

Being right on a training text proves nothing, so such rows cannot show a gain. Being wrong on one
is a fault all the same, as when the model has learnt bad labels for common texts.
"""

import math

import numpy as np

from textcnn.data.dataset import Dataset
from textcnn.data.origins import LabelOrigin
from textcnn.evaluation.class_changes import ClassChange
from textcnn.evaluation.weighing import LEVEL_TOLERANCE
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import has_learnt
from textcnn.labels.decision import LabelArray
from textcnn.labels.space import LabelSpace


def harm_against(old: Classifier, new: Classifier, data: Dataset, change: ClassChange) -> list[str]:
    """Return the objection, if `new` is clearly right less often than `old`.

    Rows that only `old` has learnt are left out, since it merely remembers those.
    """
    if change.removed:  # The gate objects to that itself, and those rows would all look wrong.
        return []
    is_fair = has_learnt(new.file, data.texts) | ~has_learnt(old.file, data.texts)
    rows = data.take(np.flatnonzero(is_fair & (data.origins != LabelOrigin.MODEL)))
    if not len(rows):
        return []
    labels = new.sections.labels.extended([*old.labels, *rows.labels])
    truth = change.in_common(labels.numbers(rows.labels), labels)
    was_right, is_right = (
        labels.task.right(truth, change.in_common(_served(model, rows, labels), labels))
        for model in (old, new)
    )
    weights = rows.sampling_weights / rows.sampling_weights.sum()
    before, after = float(weights @ was_right), float(weights @ is_right)
    standard_error = math.sqrt(weights**2 @ (was_right != is_right))  # as in McNemar's test
    if before - after <= max(LEVEL_TOLERANCE, 1.96 * standard_error):
        return []
    return [
        f"It does harm: on {len(rows):,} rows that people labelled, its training texts included, "
        f"it gets {after:.1%} right and the old model {before:.1%}. If it trained on those texts, "
        "check their labels in its training data."
    ]


def harm_as_first(new: Classifier, data: Dataset, floor: float) -> list[str]:
    """Return the objection, if a first model is below the floor."""
    rows = data.take(np.flatnonzero(data.origins != LabelOrigin.MODEL))
    is_learnt = has_learnt(new.file, rows.texts)
    if not is_learnt.any():  # Then the test rows have shown it.
        return []
    rows = rows.take(np.flatnonzero(is_learnt | (rows.origins != LabelOrigin.PICKED)))
    labels = new.sections.labels.extended(rows.labels)
    answers = _served(new, rows, labels)
    if (score := labels.task.macro_f1(labels.numbers(rows.labels), answers, rows.weights)) >= floor:
        return []
    return [
        f"On {len(rows):,} rows that people labelled, its training texts included, macro-F1 is "
        f"{score:.3f}, below the floor of {floor:g}. Check their labels in its training data."
    ]


def _served(model: Classifier, rows: Dataset, labels: LabelSpace) -> LabelArray:
    chosen = model.sections.decide(model.engine.scores(rows.texts)).labels
    return labels.translated(chosen, model.sections.labels)
