"""The gate's tests besides the score. Each adds its objections."""

from functools import partial

import numpy as np

from textcnn.evaluation.class_changes import ClassChange
from textcnn.evaluation.comparison import Comparison
from textcnn.evaluation.evidence import FEWEST_GROUPS
from textcnn.evaluation.out_of_fold import fair_scores
from textcnn.evaluation.promises import (
    dropped_rules,
    dropped_targets,
    missed_targets,
    removed_rules,
)
from textcnn.evaluation.trial import Objections, Trial
from textcnn.evaluation.weighing import RESAMPLES, figures, is_level, weigh
from textcnn.inference.classifier import Classifier
from textcnn.labels.decision import LabelArray
from textcnn.labels.names import same_label, written
from textcnn.labels.policy import Targets
from textcnn.settings import GateSettings
from textcnn.text.fields import readable

_ADDED_REMEDY = (
    "Say with --class-map which class that was split from, or leave `old` empty if it is a new one."
)
_TARGETS_REMEDY = (
    "Give it the same targets with `textcnn policy`. If they are no longer wanted, set "
    "gate.allow_dropped_targets."
)


def check_succession(
    old: Classifier,
    new: Classifier,
    change: ClassChange,
    gate: GateSettings,
    result: Comparison,
    objections: Objections,
) -> Targets:
    """Whether callers keep their classes, targets and rules. Gives the targets to measure."""
    result.labels_added = old.sections.labels.lacking(new.labels)
    result.labels_removed = new.sections.labels.lacking(old.labels)
    if change.removed:
        (objections.doubts if gate.allow_label_removal else objections.faults).append(
            f"The new model lacks the class(es) {', '.join(change.removed)}, so its score cannot "
            "be compared, and callers may rely on them. Say what became of each with --class-map."
        )
    was_none = old.sections.labels.out_of_scope
    if was_none and not new.sections.labels.out_of_scope and was_none not in result.labels_removed:
        objections.faults.append(
            f"The old model sends '{was_none}' to review, and the new one would accept it. Train "
            "with --out-of-scope, or data.out_of_scope."
        )
    inherited = change.class_map.renamed_inheritance(old.sections.inheritance)
    rules = inherited.rules or ()
    result.rules_removed = removed_rules(rules, new.sections.rules)
    promised = Targets() if gate.allow_dropped_targets else inherited.targets
    if dropped := dropped_targets(promised, new.sections.policy.targets):
        objections.faults += [*dropped, _TARGETS_REMEDY]
    if not gate.allow_dropped_rules and (lost := dropped_rules(rules, new.sections.rules)):
        objections.faults += [*lost, "If they are no longer wanted, set gate.allow_dropped_rules."]
    return Targets() if dropped else promised


def check_added(
    change: ClassChange,
    trial: Trial,
    before: LabelArray,
    gate: GateSettings,
    result: Comparison,
    objections: Objections,
) -> None:
    """The old model misses every row of an added class, which flatters any new one."""
    task = trial.labels.task
    is_added = change.have_added(trial.truth, trial.labels)
    added = ", ".join(change.added)
    found = change.have_added(trial.answers, trial.labels)[is_added]
    if len(found) and found.mean() < gate.floor:
        objections.doubts.append(
            f"The new model finds only {found.mean():.0%} of the rows of {added}. {_ADDED_REMEDY}"
        )
    sampling = trial.sampling[~is_added]
    if sampling.group_count < FEWEST_GROUPS:
        objections.doubts.append("Too few rows are of the classes that both models have.")
        return
    shared = Comparison()
    kept = ~is_added
    weigh(shared, task, trial.truth[kept], before[kept], trial.answers[kept], sampling)
    if is_level(shared):
        result.reasons.append(f"Level on the classes that both have: {figures(shared)}")
    else:
        is_certain = shared.interval and shared.interval[1] < 0
        (objections.faults if is_certain else objections.doubts).append(
            f"Worse on the classes that both have: {figures(shared)} Only the new model has "
            f"{added}. {_ADDED_REMEDY}"
        )


def must_pass(new: Classifier, gate: GateSettings) -> list[str]:
    pairs = zip(gate.must_pass.items(), new.predict(list(gate.must_pass)), strict=True)
    return [
        f"The must-pass text '{readable(new.sections.text.mask(text, 80))}' gets "
        f"{written(tuple(answer.labels)) or None}, not {written(wanted)}."
        for (text, wanted), answer in pairs
        if not same_label(tuple(answer.labels), wanted)
    ]


def check_promises(
    promised: Targets, new: Classifier, trial: Trial, objections: Objections
) -> None:
    accepted = new.sections.decide(fair_scores(new, trial.rows.texts)).accepted
    for miss in missed_targets(
        promised, trial.labels, trial.truth, trial.answers, accepted, trial.sampling
    ):
        (objections.faults if miss.is_certain else objections.doubts).append(miss.sentence)


def check_basis(old: Classifier, new: Classifier, trial: Trial, objections: Objections) -> None:
    """Thresholds from traffic give way to a first guess only if traffic has tested that."""
    was, now = old.sections.policy, new.sections.policy
    if was.rests_on_traffic and now.targets and not (now.rests_on_traffic or trial.rows.is_traffic):
        objections.doubts.append(
            "The old model's thresholds rest on traffic, and the new one's are a first guess. "
            "Merge the log's labels into the data, or set them with `textcnn policy --data LOG`. "
            "If a guess will do, set gate.allow_dropped_targets."
        )


def check_floors(trial: Trial, gate: GateSettings, objections: Objections, *, first: bool) -> None:
    truth = trial.truth
    answers = trial.answers
    weights = trial.sampling.weights
    macro_f1 = partial(trial.labels.task.macro_f1, weights=weights)
    score = macro_f1(truth, answers)
    random = np.random.default_rng(0)
    faults = objections.faults
    if first and score < gate.floor:
        faults.append(f"Macro-F1 is {score:.3f}, below the floor of {gate.floor:g}.")
    if score <= max(macro_f1(truth, random.permutation(answers)) for _ in range(RESAMPLES)):
        faults.append(f"Macro-F1 is {score:.3f}, which the same answers can reach by chance.")
    per_class = trial.labels.task.measure(truth, answers, trial.labels.names, weights).per_class
    for name, floor in gate.protect.items():
        recall = per_class[trial.labels.names[trial.labels.number_of(name)]].recall
        if recall is None:
            objections.doubts.append(f"There are no unseen rows of the protected class '{name}'.")
        elif recall < floor:
            faults.append(f"Recall of '{name}' is {recall:.3f}, below its floor of {floor:g}.")
