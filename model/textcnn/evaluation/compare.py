"""The promotion gate: is a new model better than the old one, on rows that neither has seen?"""

from dataclasses import dataclass, field

import numpy as np

from textcnn.base.arrays import Ints1d
from textcnn.data.dataset import Dataset, check_labels_fit
from textcnn.errors import DataError
from textcnn.evaluation.baseline import baseline_answers
from textcnn.evaluation.bootstrap import resampled_weights
from textcnn.evaluation.comparison import ChangedAnswer, Changes, Comparison
from textcnn.evaluation.corrections import unmarked_corrections
from textcnn.evaluation.evidence import FEWEST_GROUPS, evidence_in
from textcnn.evaluation.held_out import HeldOut, stored_groups
from textcnn.evaluation.promises import (
    dropped_rules,
    dropped_targets,
    missed_targets,
    removed_rules,
)
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import trained_on
from textcnn.labels.decision import Answers
from textcnn.labels.names import same_label, written
from textcnn.labels.policy import Policy, Targets
from textcnn.labels.space import LabelSpace
from textcnn.labels.task import Task
from textcnn.settings import GateSettings
from textcnn.text.fields import plain_texts, readable

BASELINE_TOLERANCE = 0.01  # A first model may trail by this, or by one standard error.
_RESAMPLES = 1_000
_EXAMPLES = 20
_CORRECTIONS = (
    "{:,} rows, from row {} on, look like corrections: the old model gets nearly all of them "
    "wrong. They are set aside. To train on them, write `correction` in a column called "
    "picked_for. If they are ordinary rows, write `random` there."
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
) -> Comparison:
    """Without `old`, the rival is the linear baseline, fitted on `training` where that is given."""
    if old and (old.task, old.fields) != (new.task, new.fields):
        raise DataError(
            "The two models differ in their task or in their text columns, so one cannot take the "
            "other's place for the same callers. Publish the new one to a registry of its own."
        )
    labels = new.sections.labels.extended(old.labels if old else [])
    check_labels_fit(data, labels)
    evidence = evidence_in(data, *filter(None, (new, old)))
    remarks = []
    if old and len(evidence):
        offered = data.take(evidence.places)
        picked = unmarked_corrections(old, new, offered, evidence.groups)
        evidence = evidence.without(picked, "picked")
        remarks = [_CORRECTIONS.format(picked.sum(), offered.rows[picked.argmax()])] * bool(
            picked.any()
        )
    rows = data.take(evidence.places)
    labels = labels.extended(rows.labels)
    result = Comparison(rows=len(rows), groups=evidence.group_count, set_aside=evidence.set_aside)
    objections = _Objections(_must_pass(new, gate))
    for name in gate.protect:
        labels.number_of(name)
    if old:
        _check_classes(old, new, gate, result, objections)
        result.rules_removed = removed_rules(old.sections.rules, new.sections.rules)
    is_same_model = bool(
        old and old.file.base_version == new.file.base_version and old.version != new.version
    )
    promised = old.sections.policy.targets if old and not gate.allow_dropped_targets else Targets()
    if dropped := dropped_targets(promised, new.sections.policy.targets):
        objections.faults += [*dropped, _TARGETS_REMEDY]
    if (
        old
        and not gate.allow_dropped_rules
        and (lost := dropped_rules(old.sections.rules, new.sections.rules))
    ):
        objections.faults += [*lost, "If they are no longer wanted, set gate.allow_dropped_rules."]
    if result.groups < FEWEST_GROUPS:
        objections.doubts.append(
            f"Only {result.groups} different texts among the {len(data):,} rows can test the "
            f"model(s), and it takes at least {FEWEST_GROUPS}. Give ordinary labelled rows that "
            "were not used in training."
        )
    else:
        groups = evidence.groups
        trial = _Trial(
            rows, labels, labels.numbers(rows.labels), _answers(new, rows, labels), groups
        )
        _check_floors(trial, gate, objections, first=old is None)
        # Other thresholds are worth having only if they keep their own promises.
        promised = new.sections.policy.targets if is_same_model else promised
        if promised and not dropped:
            _check_promises(promised, new, trial, objections)
        result.tested_macro_f1 = labels.task.macro_f1(trial.truth, trial.answers)
        if old:
            before = _answers(old, rows, labels)
            _check_automation(old, new, trial, before, gate, result, objections)
            result.changed = _changes(new, trial, before)
            _weigh(result, labels.task, trial.truth, before, trial.answers, groups)
        else:
            seen = trained_on(new.file, data.texts)
            if not training and seen.sum() >= 0.9 * new.file.record.provenance.origin.rows:
                training = data.take(np.flatnonzero(seen))
            _weigh_against_baseline(result, new, training, trial)
        _judge(result, objections, first=old is None, is_same_model=is_same_model)
    faults = objections.faults
    doubts = objections.doubts
    result.verdict = "reject" if faults else "inconclusive" if doubts else "promote"
    result.reasons = faults + doubts + result.reasons + remarks
    return result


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


def _check_classes(
    old: Classifier,
    new: Classifier,
    gate: GateSettings,
    result: Comparison,
    objections: _Objections,
) -> None:
    result.labels_added = old.sections.labels.lacking(new.labels)
    result.labels_removed = new.sections.labels.lacking(old.labels)
    if result.labels_removed and not gate.allow_label_removal:
        objections.faults.append(
            f"The new model lacks the class(es) {', '.join(result.labels_removed)}, which "
            "callers may rely on. If that is intended, set gate.allow_label_removal."
        )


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


def _judge(
    result: Comparison, objections: _Objections, *, first: bool, is_same_model: bool
) -> None:
    if result.interval is None or result.difference is None:
        objections.doubts.append(
            "The baseline has no rows to be fitted on. Give them with --train."
        )
        return
    low, high = result.interval
    figures = (
        f"macro-F1 {result.new_macro_f1:.3f} against {result.old_macro_f1:.3f}, a difference of "
        f"{result.difference:+.3f} (95% interval {low:+.3f} to {high:+.3f})."
    )
    if high < 0:
        objections.faults.append(f"Worse than {result.rival}: {figures}")
    elif low > 0:
        result.reasons.append(f"Better than {result.rival}: {figures}")
    elif is_same_model and result.difference >= 0:
        result.reasons.append(
            f"The same model with other rules or thresholds, and no worse: {figures}"
        )
    elif first and result.difference >= -max(BASELINE_TOLERANCE, (high - low) / 4):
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
