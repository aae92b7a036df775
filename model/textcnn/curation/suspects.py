"""Finding labels that are probably wrong, by asking models that never saw the row."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from textcnn.arrays import Floats
from textcnn.data.dataset import Dataset
from textcnn.data.groups import exact_groups
from textcnn.data.splits import positions
from textcnn.errors import DataError
from textcnn.evaluation.unseen import class_numbers
from textcnn.text.codes import tokenizer_for
from textcnn.training.calibration import fit_mix
from textcnn.training.ngram_head import NgramMatrix

_FOLDS = 10


@dataclass(frozen=True)
class Suspect:
    row: int
    text: str
    label: str
    suggested: str
    score: float  # the suggestion's probability less the given label's


def out_of_fold(data: Dataset) -> Floats:
    """Probabilities of `data.classes` from the n-gram head, fitted without each row's copies."""
    found, answers = (
        tokenizer_for(data.texts).scan(data.texts),
        class_numbers(data.labels, data.classes),
    )
    folds = np.unique(positions(exact_groups(found), "fold"), return_inverse=True)[1] % _FOLDS
    if len(data.classes) < 2 or folds.max() < _FOLDS - 1:
        raise DataError(f"Ranking suspect labels takes two classes and {_FOLDS} different texts.")
    matrix = NgramMatrix(found, np.eye(len(data.classes), dtype=np.float32)[answers], None, None)
    logits: dict[str, Floats] = {}
    for fold in range(_FOLDS):
        held = np.flatnonzero(folds == fold)
        for name, part in matrix.fit(np.flatnonzero(folds != fold)).logits(held).items():
            logits.setdefault(name, np.zeros((len(data), len(data.classes))))[held] = part
    mix = fit_mix(logits, answers)
    probabilities: Floats = softmax(sum(mix[name] * part for name, part in logits.items()), axis=1)
    return probabilities


def rank_suspects(data: Dataset) -> list[Suspect]:
    """Every row whose label the out-of-fold model disputes, most doubtful first."""
    probabilities, classes = out_of_fold(data), data.classes
    given = probabilities[np.arange(len(data)), class_numbers(data.labels, classes)]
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
