"""How many answers can skip a person: under a model's thresholds, and under others."""

from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import Bools1d, Floats1d, Floats2d
from textcnn.errors import SettingsError
from textcnn.evaluation.charts import Point
from textcnn.evaluation.held_out import HeldOut
from textcnn.evaluation.sampling import Sampling
from textcnn.inference.classifier import Classifier
from textcnn.labels.decision import Scores
from textcnn.labels.policy import Targets

USEFUL_PRECISION = 0.95
USUAL_PRECISIONS = (0.9, USEFUL_PRECISION, 0.99)


@dataclass(frozen=True)
class Automation:
    """What thresholds do to some rows."""

    share: float  # accepted without a person
    precision: float | None  # of the accepted rows; None if there are none

    @classmethod
    def of(cls, accepted: Bools1d, right: Bools1d, sampling: Sampling) -> "Automation":
        precision = sampling[accepted].share(right[accepted]) if accepted.any() else None
        return cls(sampling.share(accepted), precision)


@dataclass(frozen=True)
class AtPrecision:
    """What can be automated at one precision."""

    precision: float
    with_hindsight: float  # the share that the best threshold for these very rows accepts
    if_asked: Automation | None  # what `textcnn policy` would deliver on them
    accepted_rows: int = 0  # by that policy
    refusal: str | None = None  # why it would refuse: weak, few_rows, wrong_labels or other


def accepted_if_asked(classifier: Classifier, scores: Scores, precision: float) -> Bools1d | str:
    """Return what the model would accept after `textcnn policy`, or why that would refuse."""
    from textcnn.evaluation.policy import fit_policy  # It needs SciPy.
    from textcnn.evaluation.refusal import RefusedTargetError

    model = classifier.sections
    policy = model.policy
    if policy.targets.precision != precision:
        targets = Targets(precision).on_top_of(policy.targets)
        try:
            policy = fit_policy(model.labels, HeldOut.stored_in(classifier), targets, model.rules)
        except RefusedTargetError as error:
            return error.cause().kind
        except SettingsError:
            return "other"
    return policy.decide(model.labels, scores, model.rules).accepted


def automation_curve(
    confidence: Floats1d, right: Bools1d, acceptable: Bools1d, weights: Floats1d
) -> Floats2d:
    """Return the share accepted and its precision, for every threshold from high to low."""
    order = np.flatnonzero(acceptable)[np.argsort(-confidence[acceptable], kind="stable")]
    taken = np.cumsum(weights[order])
    points = np.column_stack([taken / weights.sum(), np.cumsum((right * weights)[order]) / taken])
    ranked = confidence[order]
    curve: Floats2d = points[ranked > np.append(ranked[1:], -1)]  # Equal scores stay together.
    return curve


def thinned(curve: Floats2d) -> list[Point]:
    """Return up to 100 points of a curve, for drawing."""
    counts = np.unique(np.ceil(np.linspace(0.01, 1, 100) * len(curve)).astype(int))
    return [(share, precision) for share, precision in curve[counts[counts > 0] - 1].tolist()]
