"""The promotion gate: is a new model better than the old one, on rows that neither has seen?"""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from textcnn.arrays import Floats, Ints
from textcnn.data.dataset import Dataset
from textcnn.data.groups import near_groups
from textcnn.evaluation.baseline import baseline_answers
from textcnn.evaluation.metrics import Interval, macro_f1
from textcnn.evaluation.unseen import check_labels_fit, class_numbers, merged_labels, trained_on
from textcnn.inference.classifier import Classifier
from textcnn.settings import GateSettings
from textcnn.text.labels import label_index, label_key

Verdict = Literal["promote", "reject", "inconclusive"]
FEWEST_ROWS = 30
BASELINE_TOLERANCE = 0.01  # A first model may trail by this, or by one standard error.
_RESAMPLES = 1_000
_EXAMPLES = 20


@dataclass
class Comparison:
    verdict: Verdict = "inconclusive"
    reasons: list[str] = field(default_factory=list)
    rows: int = 0
    rows_trained_on: int = 0  # by either model, and so left out
    rival: str = "the old model"
    old_macro_f1: float | None = None
    new_macro_f1: float | None = None
    difference: float | None = None
    interval: Interval | None = None  # 95%, for the difference
    labels_added: list[str] = field(default_factory=list)
    labels_removed: list[str] = field(default_factory=list)
    changed: dict[str, Any] = field(default_factory=dict)


def compare(
    old: Classifier | None,
    new: Classifier,
    data: Dataset,
    gate: GateSettings,
    training: Dataset | None = None,
) -> Comparison:
    """Without `old`, the rival is the linear baseline, fitted on `training` where that is given."""
    check_labels_fit(data, [*new.labels, *(old.labels if old else [])])
    seen = trained_on(new, data.texts)
    rows = data.take(np.flatnonzero(~(seen | (trained_on(old, data.texts) if old else False))))
    labels = merged_labels(new.labels, old.labels if old else [], rows.labels)
    result = Comparison(rows=len(rows), rows_trained_on=len(data) - len(rows))
    faults, doubts = _must_pass(new, gate), []
    for name in gate.protect:
        label_index(labels, name)
    if old:
        result.labels_added = merged_labels(old.labels, new.labels)[len(old.labels) :]
        result.labels_removed = merged_labels(new.labels, old.labels)[len(new.labels) :]
        if result.labels_removed and not gate.allow_label_removal:
            faults.append(
                f"The new model lacks the class(es) {', '.join(result.labels_removed)}, which "
                "callers may rely on. If that is intended, set gate.allow_label_removal."
            )
    if len(rows) < FEWEST_ROWS:
        doubts.append(
            f"Only {len(rows)} of {len(data):,} rows are new to the model(s), and it takes at "
            f"least {FEWEST_ROWS}. Give labelled rows that were not used in training."
        )
    else:
        truth, answers = class_numbers(rows.labels, labels), _answers(new, rows, labels)
        groups = np.unique(near_groups(new.tokenizer.scan(rows.texts)), return_inverse=True)[1]
        _check_floors(truth, answers, labels, gate, faults, doubts, first=old is None)
        if old:
            before = _answers(old, rows, labels)
            result.changed = _changes(new, rows, labels, truth, before, answers)
            _weigh(result, truth, before, answers, groups)
        else:
            if not training and seen.sum() >= 0.9 * new.model.provenance["rows"]:
                training = data.take(np.flatnonzero(seen))
            _weigh_against_baseline(result, new, training, rows, labels, answers, groups)
        _judge(result, faults, doubts, first=old is None)
    result.verdict = "reject" if faults else "inconclusive" if doubts else "promote"
    result.reasons = faults + doubts + result.reasons
    return result


def _answers(classifier: Classifier, rows: Dataset, labels: list[str]) -> Ints:
    chosen, _ = classifier.model.policy.decide(classifier.labels, classifier.scores(rows.texts))
    return np.append(class_numbers(classifier.labels, labels), -1)[chosen]


def _must_pass(new: Classifier, gate: GateSettings) -> list[str]:
    pairs = zip(gate.must_pass.items(), new.predict(list(gate.must_pass)), strict=True)
    return [
        f"The must-pass text '{new.tokenizer.mask(text, 80)}' gets {answer.label}, not {wanted}."
        for (text, wanted), answer in pairs
        if label_key(answer.label or "") != label_key(wanted)
    ]


def _check_floors(
    truth: Ints, answers: Ints, labels: list[str], gate: GateSettings,
    faults: list[str], doubts: list[str], *, first: bool,
) -> None:  # fmt: skip
    score, random = macro_f1(truth, answers), np.random.default_rng(0)
    if first and score < gate.floor:
        faults.append(f"Macro-F1 is {score:.3f}, below the floor of {gate.floor:g}.")
    if score <= max(macro_f1(truth, random.permutation(answers)) for _ in range(_RESAMPLES)):
        faults.append(f"Macro-F1 is {score:.3f}, which the same answers can reach by chance.")
    for name, floor in gate.protect.items():
        own = truth == label_index(labels, name)
        if not own.any():
            doubts.append(f"There are no unseen rows of the protected class '{name}'.")
        elif (recall := np.mean(answers[own] == truth[own])) < floor:
            faults.append(f"Recall of '{name}' is {recall:.3f}, below its floor of {floor:g}.")


def _weigh_against_baseline(
    result: Comparison, new: Classifier, training: Dataset | None, rows: Dataset,
    labels: list[str], answers: Ints, groups: Ints,
) -> None:  # fmt: skip
    if training:
        result.rival = "the linear baseline"
        known = class_numbers(training.labels, labels)
        rival = baseline_answers(training.texts, known, rows.texts)
        _weigh(result, class_numbers(rows.labels, labels), rival, answers, groups)
    else:
        result.rival = "the linear baseline, on the model's own validation rows"
        stored = new.model.held_out
        own = stored["log_probabilities"].argmax(1)
        _weigh(result, stored["labels"], stored["baseline"], own, np.arange(len(own)))


def _weigh(result: Comparison, truth: Ints, rival: Ints, new: Ints, groups: Ints) -> None:
    """A paired bootstrap. Near-duplicates are drawn together, since they are not independent."""
    random, count = np.random.default_rng(0), int(groups.max()) + 1
    differences = []
    for _ in range(_RESAMPLES):
        weights = np.bincount(random.integers(count, size=count), minlength=count)[groups]
        differences.append(macro_f1(truth, new, weights) - macro_f1(truth, rival, weights))
    low, high = np.quantile(differences, [0.025, 0.975]).tolist()
    result.old_macro_f1, result.new_macro_f1 = macro_f1(truth, rival), macro_f1(truth, new)
    result.difference, result.interval = result.new_macro_f1 - result.old_macro_f1, (low, high)


def _judge(result: Comparison, faults: list[str], doubts: list[str], *, first: bool) -> None:
    assert result.interval
    assert result.difference is not None
    low, high = result.interval
    figures = (
        f"macro-F1 {result.new_macro_f1:.3f} against {result.old_macro_f1:.3f}, a difference of "
        f"{result.difference:+.3f} (95% interval {low:+.3f} to {high:+.3f})."
    )
    if high < 0:
        faults.append(f"Worse than {result.rival}: {figures}")
    elif low > 0:
        result.reasons.append(f"Better than {result.rival}: {figures}")
    elif first and result.difference >= -max(BASELINE_TOLERANCE, (high - low) / 4):
        result.reasons.append(f"Level with {result.rival}: {figures}")
    else:
        doubts.append(f"Not shown to be better than {result.rival}: {figures}")


def _changes(
    new: Classifier, rows: Dataset, labels: list[str], truth: Ints, before: Ints, after: Ints
) -> dict[str, Any]:
    changed, names = np.flatnonzero(before != after), [*labels, None]
    broken: Floats = (before == truth)[changed].astype(float)
    return {
        "rows": len(changed),
        "fixed": int((after == truth)[changed].sum()),
        "broken": int(broken.sum()),
        "examples": [
            {
                "row": rows.rows[at],
                "text": new.tokenizer.mask(rows.texts[at], 200),
                "label": rows.labels[at],
                "old": names[before[at]],
                "new": names[after[at]],
            }
            for at in changed[np.argsort(-broken, kind="stable")][:_EXAMPLES]
        ],
    }
