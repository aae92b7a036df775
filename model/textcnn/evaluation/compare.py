"""The promotion gate: is a new model better than the old one, on rows that neither has seen?"""

from dataclasses import replace

import numpy as np

from textcnn.base.wording import Sentence
from textcnn.data.dataset import Dataset, check_labels_fit
from textcnn.errors import DataError
from textcnn.evaluation.class_changes import ClassChange
from textcnn.evaluation.comparison import ChangedAnswer, Changes, Comparison
from textcnn.evaluation.corrections import unmarked_corrections
from textcnn.evaluation.evidence import FEWEST_GROUPS, Evidence, evidence_in
from textcnn.evaluation.gate_automation import check_automation
from textcnn.evaluation.gate_checks import (
    check_added,
    check_basis,
    check_floors,
    check_promises,
    check_succession,
    must_pass,
)
from textcnn.evaluation.harm import harm_against, harm_as_first
from textcnn.evaluation.out_of_fold import stored_places
from textcnn.evaluation.trial import Objections, Trial, answers_of
from textcnn.evaluation.weighing import judge, weigh, weigh_against_baseline
from textcnn.inference.classifier import Classifier
from textcnn.inference.fingerprints import trained_on
from textcnn.labels.class_map import ClassMap
from textcnn.labels.decision import LabelArray
from textcnn.labels.names import written
from textcnn.labels.policy import Targets
from textcnn.labels.space import LabelSpace
from textcnn.settings import GateSettings
from textcnn.text.fields import readable

_EXAMPLES = 20
_CORRECTIONS = (
    "{:,} rows in a run, from the text '{}' on, look like corrections: the old model gets nearly "
    "all of them wrong. They are set aside. To train on them, write `correction` in a column "
    "called picked_for. If they are ordinary rows, write `random` there."
)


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
    objections = Objections(must_pass(new, gate))
    for name in gate.protect:
        labels.number_of(name)
    change = ClassChange.of(
        (old or new).sections.labels, new.sections.labels, class_map or ClassMap()
    )
    promised = check_succession(old, new, change, gate, result, objections) if old else Targets()
    objections.faults += (
        harm_against(old, new, data, change) if old else harm_as_first(new, data, gate.floor)
    )
    if stand_in:
        result.stand_in = True
        remarks.append(Sentence("stand_in").in_language("en"))
    if stored := max(
        int((stored_places(model, rows.texts) >= 0).sum()) for model in (tested, old or tested)
    ):
        remarks.append(Sentence("cross_validated", {"rows": stored}).in_language("en"))
    if result.groups < FEWEST_GROUPS:
        objections.doubts.append(
            f"Only {result.groups} different texts among the {len(data):,} rows can test the "
            f"model(s), and it takes at least {FEWEST_GROUPS}. Give ordinary labelled rows that "
            "were not used in training."
        )
    else:
        truth = labels.numbers(rows.labels)
        trial = Trial(rows, labels, truth, answers_of(tested, rows, labels), evidence.sampling)
        check_floors(trial, gate, objections, first=old is None)
        result.tested_macro_f1 = labels.task.macro_f1(truth, trial.answers, trial.sampling.weights)
        if old:
            _against_old(old, tested, trial, change, promised, gate, result, objections)
        else:
            seen = trained_on(tested.file, data.texts)
            if not training and seen.sum() >= 0.9 * tested.file.record.provenance.origin.rows:
                training = data.take(np.flatnonzero(seen))
            weigh_against_baseline(result, tested, training, trial)
            judge(result, objections, may_be_level=True)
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
    first = readable(new.sections.text.mask(offered.texts[picked.argmax()], 40))
    remark = _CORRECTIONS.format(picked.sum(), first)
    return evidence.without(picked, "picked"), [remark] if picked.any() else []


def _against_old(
    old: Classifier,
    new: Classifier,
    trial: Trial,
    change: ClassChange,
    promised: Targets,
    gate: GateSettings,
    result: Comparison,
    objections: Objections,
) -> None:
    is_same_model = old.file.base_version == new.file.base_version and old.version != new.version
    # Other thresholds are worth having only if they keep their own promises.
    promised = new.sections.policy.targets if is_same_model else promised
    check_promises(promised, new, trial, objections)
    if not gate.allow_dropped_targets:
        check_basis(old, new, trial, objections)
    labels = trial.labels
    if untested := LabelSpace(tuple(trial.rows.classes)).lacking(change.new_names):
        objections.doubts.append(
            f"There are no unseen rows of {', '.join(untested)}, so that change of classes is "
            "untested. Label some rows with the new classes."
        )
    before = change.in_common(answers_of(old, trial.rows, labels), labels)
    trial = replace(
        trial,
        truth=change.in_common(trial.truth, labels),
        answers=change.in_common(trial.answers, labels),
    )
    gain = check_automation(old, new, trial, before, gate, result, objections)
    result.changed = _changes(new, trial, before)
    weigh(result, labels.task, trial.truth, before, trial.answers, trial.sampling)
    if change.added:
        check_added(change, trial, before, gate, result, objections)
    may_be_level = bool(change.class_map)
    # A gain counts only if the target was tested on these rows, and met.
    if gain and promised.precision and not (objections.faults or objections.doubts):
        result.reasons.append(gain)
        may_be_level = True
    judge(result, objections, may_be_level=may_be_level, is_same_model=is_same_model)


def _changes(new: Classifier, trial: Trial, before: LabelArray) -> Changes:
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
