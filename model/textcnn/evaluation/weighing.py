"""Whether one model's answers are better than a rival's, level with them, or worse."""

import numpy as np

from textcnn.data.dataset import Dataset
from textcnn.evaluation.baseline import rival_answers
from textcnn.evaluation.comparison import Comparison
from textcnn.evaluation.held_out import HeldOut, stored_groups
from textcnn.evaluation.sampling import Sampling
from textcnn.evaluation.trial import Objections, Trial
from textcnn.inference.classifier import Classifier
from textcnn.labels.decision import LabelArray
from textcnn.labels.policy import Policy
from textcnn.labels.task import Task

LEVEL_TOLERANCE = 0.01
RESAMPLES = 1_000


def weigh_against_baseline(
    result: Comparison, new: Classifier, training: Dataset | None, trial: Trial
) -> None:
    task = trial.labels.task
    if training:
        result.rival = "the linear baseline"
        rival = rival_answers(new, training, trial.labels, trial.rows.texts)
        weigh(result, task, trial.truth, rival, trial.answers, trial.sampling)
    else:
        result.rival = "the linear baseline, on the model's own validation rows"
        held_out = HeldOut.stored_in(new)
        stored = new.file.record.held_out
        if held_out.group_count:
            answers = Policy().decide(new.sections.labels, held_out.scores).labels
            rival = task.unpacked(stored.baseline, len(new.labels))[stored_groups(stored) >= 0]
            weigh(result, task, held_out.truth, rival, answers, held_out.sampling)


def weigh(
    result: Comparison,
    task: Task,
    truth: LabelArray,
    rival: LabelArray,
    new: LabelArray,
    sampling: Sampling,
) -> None:
    """A paired bootstrap."""
    macro_f1 = task.macro_f1
    resamples = sampling.resamples(RESAMPLES)
    differences = [macro_f1(truth, new, x) - macro_f1(truth, rival, x) for x in resamples]
    low, high = np.quantile(differences, [0.025, 0.975]).tolist()
    result.old_macro_f1 = macro_f1(truth, rival, sampling.weights)
    result.new_macro_f1 = macro_f1(truth, new, sampling.weights)
    result.difference = result.new_macro_f1 - result.old_macro_f1
    result.interval = (low, high)


def figures(weighed: Comparison) -> str:
    low, high = weighed.interval or (0, 0)
    return (
        f"macro-F1 {weighed.new_macro_f1:.3f} against {weighed.old_macro_f1:.3f}, a difference of "
        f"{weighed.difference:+.3f} (95% interval {low:+.3f} to {high:+.3f})."
    )


def is_level(weighed: Comparison) -> bool:
    """Behind by no more than the tolerance, or than one standard error."""
    low, high = weighed.interval or (0, 0)
    return (weighed.difference or 0) >= -max(LEVEL_TOLERANCE, (high - low) / 4)


def judge(
    result: Comparison, objections: Objections, *, may_be_level: bool, is_same_model: bool = False
) -> None:
    """A model `may_be_level` if it is the first, has other classes, or automates more."""
    if result.interval is None or result.difference is None:
        objections.doubts.append(
            "The baseline has no rows to be fitted on. Give them with --train."
        )
        return
    low, high = result.interval
    shown = figures(result)
    if high < 0:
        objections.faults.append(f"Worse than {result.rival}: {shown}")
    elif low > 0:
        result.reasons.append(f"Better than {result.rival}: {shown}")
    elif is_same_model and result.difference >= 0:
        result.reasons.append(
            f"The same model with other rules or thresholds, and no worse: {shown}"
        )
    elif may_be_level and is_level(result):
        result.reasons.append(f"Level with {result.rival}: {shown}")
    else:
        objections.doubts.append(f"Not shown to be better than {result.rival}: {shown}")
