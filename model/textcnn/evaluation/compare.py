"""The promotion gate: is a new model better than the old one, on rows that neither has seen?"""

from dataclasses import dataclass, field, replace

import numpy as np

from textcnn.base.arrays import Ints1d
from textcnn.data.dataset import Dataset, check_labels_fit
from textcnn.errors import DataError
from textcnn.evaluation.baseline import baseline_answers
from textcnn.evaluation.bootstrap import resampled_weights
from textcnn.evaluation.class_changes import ClassChange
from textcnn.evaluation.comparison import ChangedAnswer, Changes, Comparison
from textcnn.evaluation.corrections import unmarked_corrections
from textcnn.evaluation.evidence import FEWEST_GROUPS, Evidence, evidence_in
from textcnn.evaluation.held_out import HeldOut, stored_groups
from textcnn.evaluation.promises import (
    dropped_rules,
    dropped_targets,
    missed_targets,
    removed_rules,
)
from textcnn.evaluation.wording import Sentence
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import trained_on
from textcnn.labels.class_map import ClassMap
from textcnn.labels.decision import Answers
from textcnn.labels.names import same_label, written
from textcnn.labels.policy import Policy, Targets
from textcnn.labels.space import LabelSpace
from textcnn.labels.task import Task
from textcnn.settings import GateSettings
from textcnn.text.fields import plain_texts, readable

LEVEL_TOLERANCE = 0.01
_RESAMPLES = 1_000
_EXAMPLES = 20
_CORRECTIONS = (
    "{:,} rows, from row {} on, look like corrections: the old model gets nearly all of them "
    "wrong. They are set aside. To train on them, write `correction` in a column called "
    "picked_for. If they are ordinary rows, write `random` there."
)
_ADDED_REMEDY = (
    "Say with --class-map which class that was split from, or leave `old` empty if it is a new one."
)
_TARGETS_REMEDY = (
    "Give it the same targets with `textcnn policy`. If they are no longer wanted, set "
    "gate.allow_dropped_targets."
)


@dataclass
class _Objections:
    faults: list[str] = field(default_factory=list)  # any of which rejects the new model
    doubts: list[str] = field(default_factory=list)  # any of which leaves the verdict open


@dataclass(frozen=True)
class _Trial:
    """The rows that may measure both models, and the new model's answers to them."""

    rows: Dataset
    labels: LabelSpace  # the classes of both models and of the rows
    truth: Answers
    answers: Answers
    groups: Ints1d  # near-duplicates share a number


def compare(
    old: Classifier | None,
    new: Classifier,
    data: Dataset,
    gate: GateSettings,
    training: Dataset | None = None,
    *,
    class_map: ClassMap | None = None,
    stand_in: Classifier | None = None,
) -> Comparison:
    """Without `old`, the rival is the linear baseline, fitted on `training` where that is given.

    If `new` has learnt the rows of `data`, a `stand_in` that has not is measured in its place.
    """
    if old and (old.task, old.fields) != (new.task, new.fields):
        raise DataError(
            "The two models differ in their task or in their text columns, so one cannot take the "
            "other's place for the same callers. Publish the new one to a registry of its own."
        )
    tested = stand_in or new
    labels = new.sections.labels.extended(old.labels if old else [])
    check_labels_fit(data, labels)
    evidence, remarks = _evidence(old, tested, data)
    rows = data.take(evidence.places)
    labels = labels.extended(rows.labels)
    result = Comparison(rows=len(rows), groups=evidence.group_count, set_aside=evidence.set_aside)
    objections = _Objections(_must_pass(new, gate))
    for name in gate.protect:
        labels.number_of(name)
    change = ClassChange.of(
        (old or new).sections.labels, new.sections.labels, class_map or ClassMap()
    )
    promised = _check_succession(old, new, change, gate, result, objections) if old else Targets()
    if stand_in:
        result.stand_in = True
        remarks.append(Sentence("stand_in").in_language("en"))
    if result.groups < FEWEST_GROUPS:
        objections.doubts.append(
            f"Only {result.groups} different texts among the {len(data):,} rows can test the "
            f"model(s), and it takes at least {FEWEST_GROUPS}. Give ordinary labelled rows that "
            "were not used in training."
        )
    else:
        truth = labels.numbers(rows.labels)
        trial = _Trial(rows, labels, truth, _answers(tested, rows, labels), evidence.groups)
        _check_floors(trial, gate, objections, first=old is None)
        result.tested_macro_f1 = labels.task.macro_f1(trial.truth, trial.answers)
        if old:
            _against_old(old, tested, trial, change, promised, gate, result, objections)
        else:
            seen = trained_on(tested.file, data.texts)
            if not training and seen.sum() >= 0.9 * tested.file.record.provenance.origin.rows:
                training = data.take(np.flatnonzero(seen))
            _weigh_against_baseline(result, tested, training, trial)
            _judge(result, objections, may_be_level=True)
    faults = objections.faults
    doubts = objections.doubts
    result.verdict = "reject" if faults else "inconclusive" if doubts else "promote"
    result.reasons = faults + doubts + result.reasons + remarks
    return result


def _evidence(old: Classifier | None, new: Classifier, data: Dataset) -> tuple[Evidence, list[str]]:
    evidence = evidence_in(data, *filter(None, (new, old)))
    if not (old and len(evidence)):
        return evidence, []
    offered = data.take(evidence.places)
    picked = unmarked_corrections(old, new, offered, evidence.groups)
    remark = _CORRECTIONS.format(picked.sum(), offered.rows[picked.argmax()])
    return evidence.without(picked, "picked"), [remark] if picked.any() else []


def _check_succession(
    old: Classifier,
    new: Classifier,
    change: ClassChange,
    gate: GateSettings,
    result: Comparison,
    objections: _Objections,
) -> Targets:
    """Whether callers keep their classes, targets and rules. Gives the targets to measure."""
    result.labels_added = old.sections.labels.lacking(new.labels)
    result.labels_removed = new.sections.labels.lacking(old.labels)
    if change.removed:
        (objections.doubts if gate.allow_label_removal else objections.faults).append(
            f"The new model lacks the class(es) {', '.join(change.removed)}, so its score cannot "
            "be compared, and callers may rely on them. Say what became of each with --class-map."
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


def _against_old(
    old: Classifier,
    new: Classifier,
    trial: _Trial,
    change: ClassChange,
    promised: Targets,
    gate: GateSettings,
    result: Comparison,
    objections: _Objections,
) -> None:
    is_same_model = old.file.base_version == new.file.base_version and old.version != new.version
    # Other thresholds are worth having only if they keep their own promises.
    if promised := new.sections.policy.targets if is_same_model else promised:
        _check_promises(promised, new, trial, objections)
    labels = trial.labels
    if untested := LabelSpace(tuple(trial.rows.classes)).lacking(change.new_names):
        objections.doubts.append(
            f"There are no unseen rows of {', '.join(untested)}, so that change of classes is "
            "untested. Label some rows with the new classes."
        )
    before = change.in_common(_answers(old, trial.rows, labels), labels)
    trial = replace(
        trial,
        truth=change.in_common(trial.truth, labels),
        answers=change.in_common(trial.answers, labels),
    )
    _check_automation(old, new, trial, before, gate, result, objections)
    result.changed = _changes(new, trial, before)
    _weigh(result, labels.task, trial.truth, before, trial.answers, trial.groups)
    if change.added:
        _check_added(change, trial, before, gate, result, objections)
    _judge(result, objections, may_be_level=bool(change.class_map), is_same_model=is_same_model)


def _check_added(
    change: ClassChange,
    trial: _Trial,
    before: Answers,
    gate: GateSettings,
    result: Comparison,
    objections: _Objections,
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
    groups = trial.groups[~is_added]
    if len(np.unique(groups)) < FEWEST_GROUPS:
        objections.doubts.append("Too few rows are of the classes that both models have.")
        return
    shared = Comparison()
    kept = ~is_added
    _weigh(shared, task, trial.truth[kept], before[kept], trial.answers[kept], groups)
    if _is_level(shared):
        result.reasons.append(f"Level on the classes that both have: {_figures(shared)}")
    else:
        is_certain = shared.interval and shared.interval[1] < 0
        (objections.faults if is_certain else objections.doubts).append(
            f"Worse on the classes that both have: {_figures(shared)} Only the new model has "
            f"{added}. {_ADDED_REMEDY}"
        )


def _answers(classifier: Classifier, rows: Dataset, labels: LabelSpace) -> Answers:
    chosen = classifier.sections.decide(
        classifier.engine.scores(plain_texts(rows.texts, classifier.fields))
    ).labels
    return labels.translated(chosen, classifier.sections.labels)


def _must_pass(new: Classifier, gate: GateSettings) -> list[str]:
    pairs = zip(gate.must_pass.items(), new.predict(list(gate.must_pass)), strict=True)
    return [
        f"The must-pass text '{readable(new.sections.text.mask(text, 80))}' gets "
        f"{written(tuple(answer.labels)) or None}, not {written(wanted)}."
        for (text, wanted), answer in pairs
        if not same_label(tuple(answer.labels), wanted)
    ]


def _check_promises(
    promised: Targets, new: Classifier, trial: _Trial, objections: _Objections
) -> None:
    accepted = new.sections.decide(new.engine.scores(trial.rows.texts)).accepted
    for miss in missed_targets(
        promised, trial.labels, trial.truth, trial.answers, accepted, trial.groups
    ):
        (objections.faults if miss.is_certain else objections.doubts).append(miss.sentence)


def _check_automation(
    old: Classifier,
    new: Classifier,
    trial: _Trial,
    before: Answers,
    gate: GateSettings,
    result: Comparison,
    objections: _Objections,
) -> None:
    """The old share is no standard if it came with no precision, or with a broken promise."""
    was, now = (
        model.sections.decide(model.engine.scores(trial.rows.texts)).accepted
        for model in (old, new)
    )
    result.old_accepted = float(was.mean())
    result.new_accepted = float(now.mean())
    promise = Targets(old.sections.policy.targets.precision)
    is_first_promise = bool(new.sections.policy.targets.precision) and not promise
    misses = missed_targets(promise, trial.labels, trial.truth, before, was, trial.groups)
    loss = 100 * (result.old_accepted - result.new_accepted)
    if loss > gate.max_automation_loss and not (
        is_first_promise or any(x.is_certain for x in misses)
    ):
        objections.faults.append(
            f"The accepted share falls from {result.old_accepted:.1%} to "
            f"{result.new_accepted:.1%}, so more texts would need a person. If that is intended, "
            f"raise gate.max_automation_loss, which is {gate.max_automation_loss:g} points."
        )


def _check_floors(
    trial: _Trial, gate: GateSettings, objections: _Objections, *, first: bool
) -> None:
    truth = trial.truth
    answers = trial.answers
    macro_f1 = trial.labels.task.macro_f1
    score = macro_f1(truth, answers)
    random = np.random.default_rng(0)
    faults = objections.faults
    if first and score < gate.floor:
        faults.append(f"Macro-F1 is {score:.3f}, below the floor of {gate.floor:g}.")
    if score <= max(macro_f1(truth, random.permutation(answers)) for _ in range(_RESAMPLES)):
        faults.append(f"Macro-F1 is {score:.3f}, which the same answers can reach by chance.")
    per_class = trial.labels.task.measure(truth, answers, trial.labels.names).per_class
    for name, floor in gate.protect.items():
        recall = per_class[trial.labels.names[trial.labels.number_of(name)]].recall
        if recall is None:
            objections.doubts.append(f"There are no unseen rows of the protected class '{name}'.")
        elif recall < floor:
            faults.append(f"Recall of '{name}' is {recall:.3f}, below its floor of {floor:g}.")


def _weigh_against_baseline(
    result: Comparison, new: Classifier, training: Dataset | None, trial: _Trial
) -> None:
    task = trial.labels.task
    if training:
        result.rival = "the linear baseline"
        rival = baseline_answers(training, trial.labels, trial.rows.texts)
        _weigh(result, task, trial.truth, rival, trial.answers, trial.groups)
    else:
        result.rival = "the linear baseline, on the model's own validation rows"
        held_out = HeldOut.stored_in(new)
        stored = new.file.record.held_out
        if held_out.group_count:
            answers = Policy().decide(new.sections.labels, held_out.scores).labels
            rival = task.unpacked(stored.baseline, len(new.labels))[stored_groups(stored) >= 0]
            _weigh(result, task, held_out.truth, rival, answers, held_out.groups)


def _weigh(
    result: Comparison, task: Task, truth: Answers, rival: Answers, new: Answers, groups: Ints1d
) -> None:
    """A paired bootstrap."""
    macro_f1 = task.macro_f1
    resamples = resampled_weights(groups, _RESAMPLES)
    differences = [macro_f1(truth, new, x) - macro_f1(truth, rival, x) for x in resamples]
    low, high = np.quantile(differences, [0.025, 0.975]).tolist()
    result.old_macro_f1 = macro_f1(truth, rival)
    result.new_macro_f1 = macro_f1(truth, new)
    result.difference = result.new_macro_f1 - result.old_macro_f1
    result.interval = (low, high)


def _figures(weighed: Comparison) -> str:
    low, high = weighed.interval or (0, 0)
    return (
        f"macro-F1 {weighed.new_macro_f1:.3f} against {weighed.old_macro_f1:.3f}, a difference of "
        f"{weighed.difference:+.3f} (95% interval {low:+.3f} to {high:+.3f})."
    )


def _is_level(weighed: Comparison) -> bool:
    """Behind by no more than the tolerance, or than one standard error."""
    low, high = weighed.interval or (0, 0)
    return (weighed.difference or 0) >= -max(LEVEL_TOLERANCE, (high - low) / 4)


def _judge(
    result: Comparison, objections: _Objections, *, may_be_level: bool, is_same_model: bool = False
) -> None:
    """It is enough to be level for a first model, and for one that brings the classes asked for."""
    if result.interval is None or result.difference is None:
        objections.doubts.append(
            "The baseline has no rows to be fitted on. Give them with --train."
        )
        return
    low, high = result.interval
    figures = _figures(result)
    if high < 0:
        objections.faults.append(f"Worse than {result.rival}: {figures}")
    elif low > 0:
        result.reasons.append(f"Better than {result.rival}: {figures}")
    elif is_same_model and result.difference >= 0:
        result.reasons.append(
            f"The same model with other rules or thresholds, and no worse: {figures}"
        )
    elif may_be_level and _is_level(result):
        result.reasons.append(f"Level with {result.rival}: {figures}")
    else:
        objections.doubts.append(f"Not shown to be better than {result.rival}: {figures}")


def _changes(new: Classifier, trial: _Trial, before: Answers) -> Changes:
    rows = trial.rows
    labels = trial.labels
    right = trial.labels.task.right
    changed = np.flatnonzero(~right(before, trial.answers))
    fixed, broken = (right(trial.truth, answers)[changed] for answers in (trial.answers, before))
    shown = changed[np.argsort(~broken, kind="stable")][:_EXAMPLES]
    olds, news = (labels.name_lists(answers[shown]) for answers in (before, trial.answers))
    examples = [
        ChangedAnswer(
            rows.rows[at],
            readable(new.sections.text.mask(rows.texts[at], 200)),
            written(rows.labels[at]),
            written(old) or None,
            written(now) or None,
        )
        for at, old, now in zip(shown, olds, news, strict=True)
    ]
    return Changes(len(changed), int(fixed.sum()), int(broken.sum()), examples)
