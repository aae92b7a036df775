"""How many answers can skip a person: under a model's thresholds, and under others."""

from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import Bools1d, Floats1d
from textcnn.errors import SettingsError
from textcnn.evaluation.charts import Point
from textcnn.evaluation.held_out import HeldOut
from textcnn.evaluation.sampling import Sampling
from textcnn.inference.classifier import Classifier
from textcnn.labels.decision import Scores
from textcnn.labels.policy import Targets

USEFUL_PRECISION = 0.95


@dataclass(frozen=True)
class Automation:
    """What thresholds do to some rows."""

    share: float  # accepted without a person
    precision: float | None  # of the accepted rows; None if there are none

    @classmethod
    def of(cls, accepted: Bools1d, right: Bools1d, sampling: Sampling) -> "Automation":
        precision = sampling[accepted].share(right[accepted]) if accepted.any() else None
        return cls(sampling.share(accepted), precision)


def automation_if_asked(
    classifier: Classifier, scores: Scores, right: Bools1d, sampling: Sampling
) -> Automation | None:
    """What `textcnn policy` would deliver on these rows; None if it would refuse."""
    from textcnn.evaluation.policy import fit_policy  # It needs SciPy.

    labels = classifier.sections.labels
    rules = classifier.sections.rules
    try:
        policy = fit_policy(labels, HeldOut.stored_in(classifier), Targets(USEFUL_PRECISION), rules)
    except SettingsError:
        return None
    return Automation.of(policy.decide(labels, scores, rules).accepted, right, sampling)


def automation_curve(
    confidence: Floats1d, right: Bools1d, acceptable: Bools1d, weights: Floats1d
) -> list[Point]:
    """Return the share accepted and its precision, for thresholds from high to low."""
    order = np.flatnonzero(acceptable)[np.argsort(-confidence[acceptable], kind="stable")]
    taken = np.cumsum(weights[order])
    points = np.column_stack([taken / weights.sum(), np.cumsum((right * weights)[order]) / taken])
    counts = np.unique(np.ceil(np.linspace(0.05, 1, 96) * len(order)).astype(int))
    return [(share, precision) for share, precision in points[counts[counts > 0] - 1].tolist()]
