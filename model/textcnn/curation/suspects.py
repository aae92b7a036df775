"""Finding labels that are probably wrong, by asking models that never saw the row."""

import numpy as np

from textcnn.base.arrays import Floats2d
from textcnn.curation.audit import Suspect
from textcnn.data.dataset import Dataset
from textcnn.data.splits import positions
from textcnn.errors import DataError
from textcnn.labels.names import NO_LABEL, written
from textcnn.text.codes import exact_tokenizer
from textcnn.text.fields import all_parts, readable
from textcnn.text.likeness import exact_groups
from textcnn.text.tokenizer import default_tokenizer
from textcnn.training.calibration import fit_mix
from textcnn.training.ngrams.head import NgramMatrix

_FOLDS = 10


def out_of_fold(data: Dataset) -> Floats2d:
    """Probabilities of `data.classes` from the n-gram head, fitted without each row's copies."""
    labels = data.label_space
    tokenizer = exact_tokenizer()
    targets = labels.targets(labels.numbers(data.labels))
    places = positions(exact_groups(tokenizer.scan(data.texts)), "fold")
    folds = np.unique(places, return_inverse=True)[1] % _FOLDS
    if len(set(data.labels)) < 2 or folds.max() < _FOLDS - 1:
        raise DataError(f"Ranking suspect labels takes two classes and {_FOLDS} different texts.")
    matrix = NgramMatrix(tokenizer.scan(all_parts(data.texts, len(data.fields))), targets, labels)
    logits: dict[str, Floats2d] = {}
    for fold in range(_FOLDS):
        held = np.flatnonzero(folds == fold)
        for name, part in matrix.fit(np.flatnonzero(folds != fold)).logits(held).items():
            logits.setdefault(name, np.zeros(targets.shape))[held] = part
    return np.exp(labels.task.log_probabilities(fit_mix(logits, targets, labels.task).of(logits)))


def rank_suspects(data: Dataset) -> list[Suspect]:
    """Every row whose label the out-of-fold model disputes, most doubtful first."""
    probabilities = out_of_fold(data)
    labels = data.label_space
    tokenizer = default_tokenizer()
    doubt = labels.task.doubt(probabilities, labels.numbers(data.labels))
    suggested = labels.name_lists(labels.task.answers(probabilities - 0.5))
    return [
        Suspect(
            data.rows[at],
            readable(tokenizer.mask(data.texts[at])),
            written(data.labels[at]) or NO_LABEL,
            written(suggested[at]) or NO_LABEL,
            float(doubt[at]),
        )
        for at in np.argsort(-doubt, kind="stable")[: np.count_nonzero(doubt)]
    ]
