"""Weighing heads, and setting the temperature, by the log loss on held-out rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import softmax

from textcnn.base.arrays import Floats1d, Floats2d
from textcnn.labels.task import Task

# What the weights come to on most data. With a handful of held-out rows they stay near these.
_USUAL_MIX = {
    "cnn": 0.4,
    "svm": 1.6,
    "bayes": 0.22,
    "words": 0.45,
    "fields": 0.4,
    "inherited": 0.4,
    "parents": 0.4,
    # Among teachers. A few labels teach n-grams little, so those must earn their say.
    "fine-tuned": 0.5,
    "frozen": 0.1,
    "spread": 0.5,
    "ngrams": 0.05,
}
_PRIOR_ROWS = 1.5
_SHIFT_PRIOR_ROWS = 2  # for each class
_BIAS_PULL = 5.0  # the precision of the prior on a class's own bias


@dataclass(frozen=True)
class Mix:
    weights: dict[str, float]  # of each head
    bias: Floats1d  # (classes,)

    def of(self, logits: Mapping[str, Floats2d]) -> Floats2d:
        total: Floats2d = np.sum(
            [self.weights[name] * part for name, part in logits.items()], axis=0
        )
        return total + self.bias


def fit_mix(
    logits: Mapping[str, Floats2d],
    targets: Floats2d,
    task: Task,
    *,
    with_bias: bool = True,
    learnt_counts: Floats1d | None = None,
) -> Mix:
    """Positive weights for a sum of (rows, classes) logits.

    Where classes are independent, a head's zero means nothing, so a bias is fitted too. It follows
    how common a class is, and strays from that only as far as the class's own rows demand.

    If the rows are traffic, `learnt_counts` are the classes' rows in all the training data. The
    bias then follows how much commoner each class is in traffic (a correction for label shift).
    """
    stacked = np.stack(list(logits.values()), axis=-1).astype(np.float64)
    (rows, classes) = targets.shape
    prior = np.array(
        [_USUAL_MIX[name.partition(":")[0]] if len(logits) > 1 else 1.0 for name in logits]
    )
    # As in Platt scaling, n right answers are evidence for about 1 - 1/n, not for certainty.
    doubt = 1 / (rows + 2)
    heads = len(prior)
    terms = np.zeros((classes, 0))
    pulls = np.zeros(0)
    if with_bias and not task.is_exclusive:
        commonness = np.log(targets.sum(0) + 2)
        terms = np.column_stack([np.ones(classes), commonness - commonness.mean(), np.eye(classes)])
        pulls = np.array([0.01, 1, *[_BIAS_PULL] * classes])
    elif learnt_counts is not None:
        usual = (learnt_counts + 1) / (learnt_counts + 1).sum()
        shift = np.log(targets.sum(0) / usual + _SHIFT_PRIOR_ROWS * classes)
        terms = (shift - shift.mean())[:, None]
        pulls = np.ones(1)

    def loss(values: Floats1d) -> tuple[float, Floats1d]:
        relative = values[:heads]
        shifts = values[heads:]
        value, by_logit = task.log_loss(
            stacked @ (relative * prior) + terms @ shifts, targets, doubt
        )
        value += _PRIOR_ROWS * (relative - np.log(relative)).sum() + pulls @ shifts**2 / 2
        by_head = np.einsum("rc,rch->h", by_logit, stacked) * prior + _PRIOR_ROWS * (
            1 - 1 / relative
        )
        return value / rows, np.append(by_head, by_logit.sum(0) @ terms + pulls * shifts) / rows

    bounds = [(1e-3, 1e3)] * heads + [(-np.inf, np.inf)] * len(pulls)
    best = minimize(loss, np.append(np.ones(heads), 0 * pulls), jac=True, bounds=bounds).x
    return Mix(
        dict(zip(logits, (best[:heads] * prior).tolist(), strict=True)), terms @ best[heads:]
    )


def fit_temperature(logits: Floats2d, targets: Floats2d, task: Task) -> float:
    return 1 / fit_mix({"all": logits}, targets, task, with_bias=False).weights["all"]


def temperature_for(logits: Floats2d, accuracy: float, least: float) -> float:
    """Return the temperature, from `least` up, at which the mean confidence is `accuracy`."""

    def excess(temperature: float) -> float:
        return float(softmax(logits / temperature, 1).max(1).mean() - accuracy)

    return float(brentq(excess, least, 1e4 * least, xtol=1e-3)) if excess(least) > 0 else least
