"""Weighing heads, and setting the temperature, by the log loss on held-out rows."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import minimize

from textcnn.base.arrays import Floats1d, Floats2d
from textcnn.labels.task import Task

# What the weights come to on most data. With a handful of held-out rows they stay near these.
_USUAL_MIX = {
    "cnn": 0.45,
    "svm": 1.2,
    "bayes": 0.25,
    "vectors": 0.8,
    "inherited": 0.4,
    "teacher": 0.7,
}
_PRIOR_ROWS = 5.0


def fit_mix(logits: Mapping[str, Floats2d], targets: Floats2d, task: Task) -> dict[str, float]:
    """Positive weights for a sum of (rows, classes) logits."""
    stacked, rows = np.stack(list(logits.values()), axis=-1).astype(np.float64), len(targets)
    prior = np.array([_USUAL_MIX[name] if len(logits) > 1 else 1.0 for name in logits])
    # As in Platt scaling, n right answers are evidence for about 1 - 1/n, not for certainty.
    doubt = 1 / (rows + 2)

    def loss(relative: Floats1d) -> tuple[float, Floats1d]:
        value, by_logit = task.log_loss(stacked @ (relative * prior), targets, doubt)
        gradient = np.einsum("rc,rch->h", by_logit, stacked) * prior
        value += _PRIOR_ROWS * (relative - np.log(relative)).sum()
        return value / rows, (gradient + _PRIOR_ROWS * (1 - 1 / relative)) / rows

    best = minimize(loss, np.ones(len(prior)), jac=True, bounds=[(1e-3, 1e3)] * len(prior)).x
    return dict(zip(logits, (best * prior).tolist(), strict=True))


def mixed(logits: Mapping[str, Floats2d], mix: Mapping[str, float]) -> Floats2d:
    total: Floats2d = np.sum([mix[name] * part for name, part in logits.items()], axis=0)
    return total


def fit_temperature(logits: Floats2d, targets: Floats2d, task: Task) -> float:
    return 1 / fit_mix({"all": logits}, targets, task)["all"]
