"""Finding labels that are probably wrong, by asking models that never saw the row."""

import numpy as np

from textcnn.base.arrays import Floats2d
from textcnn.data.audit import Suspect
from textcnn.data.dataset import Dataset
from textcnn.data.groups import exact_groups
from textcnn.data.splits import positions
from textcnn.errors import DataError
from textcnn.labels.space import LabelSpace
from textcnn.text.codes import tokenizer_for
from textcnn.training.calibration import fit_mix, mixed
from textcnn.training.ngram_head import NgramMatrix

_FOLDS = 10


def out_of_fold(data: Dataset) -> Floats2d:
    """Probabilities of `data.classes` from the n-gram head, fitted without each row's copies."""
    labels, scan = LabelSpace(tuple(data.classes)), tokenizer_for(data.texts).scan(data.texts)
    targets = labels.targets(labels.numbers(data.labels))
    folds = np.unique(positions(exact_groups(scan), "fold"), return_inverse=True)[1] % _FOLDS
    if len(data.classes) < 2 or folds.max() < _FOLDS - 1:
        raise DataError(f"Ranking suspect labels takes two classes and {_FOLDS} different texts.")
    matrix = NgramMatrix(scan, targets, labels.task)
    logits: dict[str, Floats2d] = {}
    for fold in range(_FOLDS):
        held = np.flatnonzero(folds == fold)
        for name, part in matrix.fit(np.flatnonzero(folds != fold)).logits(held).items():
            logits.setdefault(name, np.zeros((len(data), len(data.classes))))[held] = part
    mix = fit_mix(logits, targets, labels.task)
    together = mixed(logits, mix)
    return np.exp(labels.task.log_probabilities(together))


def rank_suspects(data: Dataset) -> list[Suspect]:
    """Every row whose label the out-of-fold model disputes, most doubtful first."""
    probabilities, classes = out_of_fold(data), data.classes
    given = probabilities[np.arange(len(data)), LabelSpace(tuple(classes)).numbers(data.labels)]
    doubt, tokenizer = probabilities.max(1) - given, tokenizer_for(data.texts)
    return [
        Suspect(
            data.rows[at],
            tokenizer.mask(data.texts[at]),
            data.labels[at],
            classes[probabilities[at].argmax()],
            float(doubt[at]),
        )
        for at in np.argsort(-doubt, kind="stable")[: np.count_nonzero(doubt)]
    ]
