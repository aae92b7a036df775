"""Noticing corrections that were added to the data without a mark.

They were picked because the model in use got them wrong. Any other model gets a few of them right
by luck, and so seems better than it is.
"""

import math

import numpy as np

from textcnn.base.arrays import Bools1d, Floats1d, Ints1d
from textcnn.data.dataset import Dataset
from textcnn.data.origins import LabelOrigin
from textcnn.evaluation.held_out import HeldOut
from textcnn.evaluation.trial import answers_of
from textcnn.inference.classifier import Classifier

_WRONG_IF_PICKED = 0.97
_WRONG_IN_A_BAD_SPELL = 0.5  # Even on a topic that it doesn't know, a model guesses some right.
_ODDS = 1_000  # against a false alarm
_STILL_WRONG = 0.3  # If the new model misses fewer of them than this, it has really learnt them.


def unmarked_corrections(
    old: Classifier, new: Classifier, rows: Dataset, groups: Ints1d
) -> Bools1d:
    """The unbroken runs of `rows` that `old` gets wrong, and that are hard for `new` too."""
    old_wrong, new_wrong = (~_right(model, rows) for model in (old, new))
    usually = np.clip(_usual_error(old, rows), _WRONG_IN_A_BAD_SPELL, _WRONG_IF_PICKED)
    may_be_picked = (usually < _WRONG_IF_PICKED) & (rows.origins != LabelOrigin.RANDOM)
    log_odds = np.log(
        np.where(old_wrong, _WRONG_IF_PICKED / usually, (1 - _WRONG_IF_PICKED) / (1 - usually))
    )
    is_first_of_group = np.isin(np.arange(len(rows)), np.unique(groups, return_index=True)[1])
    log_odds *= may_be_picked & is_first_of_group
    order = np.arange(len(rows)) if rows.times is None else np.argsort(rows.times, kind="stable")
    found = np.zeros(len(rows), np.bool_)
    for run in _strong_runs(log_odds[order], math.log(_ODDS * max(len(rows), 1))):
        places = order[run][may_be_picked[order[run]]]
        found[places] = new_wrong[places].mean() >= _STILL_WRONG
    return found


def _right(model: Classifier, rows: Dataset) -> Bools1d:
    labels = model.sections.labels.extended(rows.labels)
    return labels.task.right(labels.numbers(rows.labels), answers_of(model, rows, labels))


def _usual_error(model: Classifier, rows: Dataset) -> Floats1d:
    """For each row, how often the model missed held-out rows of its hardest class."""
    held_out = HeldOut.stored_in(model)
    known = model.sections.labels
    wrong = ~held_out.right(known, model.sections.decide(held_out.scores).labels)
    members = known.matrix(held_out.truth)
    labels = known.extended(rows.labels)
    of_classes = np.ones(len(labels))  # It misses every row of a class that it lacks.
    of_classes[: len(known)] = members[wrong].sum(0) / np.maximum(members.sum(0), 1)
    return np.asarray((labels.matrix(labels.numbers(rows.labels)) * of_classes).max(1))


def _strong_runs(scores: Floats1d, least: float) -> list[slice]:
    """Stretches that add up to `least` or more. One ends once it has fallen by that much."""
    runs = []
    start = end = 0
    total = peak = 0.0
    for at, score in enumerate([*scores.tolist(), -math.inf]):
        total += score
        if total > peak:
            peak = total
            end = at + 1
        elif total <= max(peak - least, 0):
            if peak >= least:
                runs.append(slice(start, end))
            start = at + 1
            total = peak = 0.0
    return runs
