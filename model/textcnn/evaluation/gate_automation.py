"""How the gate weighs the share of texts that two models automate."""

import numpy as np

from textcnn.evaluation.comparison import Comparison
from textcnn.evaluation.out_of_fold import fair_scores
from textcnn.evaluation.promises import missed_targets
from textcnn.evaluation.trial import Objections, Trial
from textcnn.evaluation.weighing import LEVEL_TOLERANCE, RESAMPLES
from textcnn.inference.classifier import Classifier
from textcnn.labels.decision import LabelArray
from textcnn.labels.policy import Targets
from textcnn.settings import GateSettings


def check_automation(
    old: Classifier,
    new: Classifier,
    trial: Trial,
    before: LabelArray,
    gate: GateSettings,
    result: Comparison,
    objections: Objections,
) -> str | None:
    """Object to a loss of automation. Return what `new` gains, if it keeps the old target."""
    sampling = trial.sampling
    was, now = (
        model.sections.decide(fair_scores(model, trial.rows.texts)).accepted for model in (old, new)
    )
    result.old_accepted = sampling.share(was)
    result.new_accepted = sampling.share(now)
    shares = f"from {result.old_accepted:.1%} to {result.new_accepted:.1%}"
    old_target, new_target = (model.sections.policy.targets.precision for model in (old, new))

    shortfall = None  # The old share is no standard if it missed its target, or misses a first one.
    answers = trial.labels, trial.truth, before, was, sampling
    for miss in missed_targets(Targets(old_target or new_target), *answers):
        if miss.reached is not None and (miss.is_certain or not old_target):
            whose = "its own" if old_target else "the new model's"
            shortfall = f"precision is {miss.reached:.1%}, below {whose} target of {miss.target:g}"

    if 100 * (result.old_accepted - result.new_accepted) > gate.max_automation_loss:
        allowed = f"The accepted share falls {shares}. That is allowed because the old model"
        if shortfall:
            result.reasons.append(f"{allowed}'s {shortfall}.")
        elif new.sections.policy.rests_on_traffic and not (
            old.sections.policy.rests_on_traffic or trial.rows.is_traffic
        ):
            result.reasons.append(f"{allowed}'s thresholds, unlike these, do not rest on traffic.")
        elif new.sections.labels.out_of_scope and not old.sections.labels.out_of_scope:
            result.reasons.append(f"{allowed} could not tell that a text fits no class.")
        else:
            objections.faults.append(
                f"The accepted share falls {shares}, so more texts would need a person. If that is "
                f"intended, raise gate.max_automation_loss, which is {gate.max_automation_loss:g} "
                "points."
            )

    if not old_target or (new_target or 0) < old_target:
        return None
    gains = [np.average(1.0 * now - was, weights=drawn) for drawn in sampling.resamples(RESAMPLES)]
    if np.quantile(gains, 0.025) > LEVEL_TOLERANCE:
        return f"It keeps the precision target, and the accepted share rises {shares}."
    return "It meets the precision target that the old model misses." if shortfall else None
