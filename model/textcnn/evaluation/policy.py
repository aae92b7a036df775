"""Turning targets for precision and recall into thresholds, from scores on held-out rows."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv

from textcnn.artifact.sections import TrainingRecord
from textcnn.base.arrays import AnyArray, Bools1d
from textcnn.data.dataset import Dataset, check_labels_fit
from textcnn.errors import DataError, SettingsError
from textcnn.inference.classifier import Classifier
from textcnn.labels.decision import Answers, Decisions, Scores
from textcnn.labels.policy import Policy, Targets
from textcnn.labels.rules import Rule, Ruling
from textcnn.labels.space import LabelSpace

RISK = 0.05  # the chance, one-sided, that a promised target is missed
KEEP_IN_SCOPE = 0.95


@dataclass(frozen=True)
class HeldOut:
    scores: Scores
    truth: Answers
    in_scope: Bools1d  # False for a row with a class that the model doesn't have
    ruling: Ruling | None = None  # the model's rules, if they have been tried on the rows' texts

    @classmethod
    def stored_in(cls, record: TrainingRecord, labels: LabelSpace) -> "HeldOut":
        stored, features = record.held_out, record.drift_reference.held_out
        tokens = features["tokens"].astype(np.float64)
        probabilities = np.exp(stored.log_probabilities.astype(np.float64))
        unknown = np.rint(tokens * features["oov_rate"])
        signals = np.column_stack([tokens, unknown, stored.familiarity, np.full(len(tokens), -1)])
        truth = labels.task.unpacked(stored.labels, len(labels))
        return cls(Scores(probabilities, signals), truth, np.ones(len(truth), np.bool_))

    @classmethod
    def unseen_rows(cls, classifier: Classifier, data: Dataset) -> "HeldOut":
        check_labels_fit(data, classifier.label_space)
        unseen = data.take(np.flatnonzero(~classifier.trained_on(data.texts)))
        if not len(unseen):
            raise DataError(
                f"The model trained on every row of {data.name}. Give rows that it has not seen, "
                "or leave --data out to use the held-out scores in the model."
            )
        labels = classifier.label_space
        is_known = {label: not labels.lacking([label]) for label in set(unseen.labels)}
        in_scope = np.array([is_known[label] for label in unseen.labels])
        ruling = Ruling(classifier.rules, labels)
        return cls(classifier.scores(unseen.texts), labels.numbers(unseen.labels), in_scope, ruling)

    def decided_by(self, policy: Policy, labels: LabelSpace) -> Decisions:
        return policy.decide(labels, self.scores, self.ruling)

    def right(self, labels: LabelSpace, answers: Answers) -> Bools1d:
        return labels.task.right(self.truth, answers) & self.in_scope


def lower_bound(hits: Any, rows: Any) -> AnyArray:
    """The exact (Clopper-Pearson) share that the truth exceeds with probability 1 - RISK."""
    return np.where(hits > 0, betaincinv(np.maximum(hits, 1), rows - hits + 1, RISK), 0.0)


def rows_needed(target: float, observed: float = 1.0) -> int:
    """About how many rows, right at the `observed` rate, it takes to promise `target`."""
    rows = math.ceil(math.log(RISK) / math.log(target))
    while lower_bound(observed * rows, rows) < target and rows < 10**7:
        rows = math.ceil(rows * 1.05)
    return rows


def fit_policy(
    labels: LabelSpace, held_out: HeldOut, targets: Targets, rules: Sequence[Rule] = ()
) -> Policy:
    """The thresholds that meet `targets` on `held_out`, for a model with these `rules`."""
    if not targets:
        return Policy()
    by_hand, recall = (
        {labels.names[labels.number_of(name)]: share for name, share in stated.items()}
        for stated in (targets.threshold, targets.recall)
    )
    if both := by_hand.keys() & recall.keys():
        raise SettingsError(f"'{both.pop()}' has both --recall and --threshold. Keep one.")
    doubts_rules = not held_out.ruling and doubts_untried_rules(rules, targets, labels)
    keep = targets.keep_in_scope or KEEP_IN_SCOPE
    familiar = held_out.scores.familiarity[held_out.in_scope]
    floor = float(np.quantile(familiar, 1 - keep)) if keep < 1 and len(familiar) >= 20 else None
    # Where classes compete, a label can win below its threshold, and is then sent to review.
    set_by_hand = by_hand if labels.task.is_exclusive else {}
    claims = _claims(labels, held_out, by_hand, recall)
    policy = Policy(claims, set_by_hand, floor, targets, doubts_rules=doubts_rules)
    if targets.precision is not None:
        cut = _precision_cut(labels, held_out, policy, targets.precision)
        policy = dataclasses.replace(policy, accept=dict.fromkeys(labels.names, cut) | set_by_hand)
        policy = _with_parent_cut(labels, held_out, policy, targets.precision)
    return policy


def doubts_untried_rules(rules: Sequence[Rule], targets: Targets, labels: LabelSpace) -> bool:
    """Whether rules that no labelled row has tested could break a promised precision."""
    forces_labels = any(rule.label for rule in rules)
    if forces_labels and targets.recall and labels.task.is_exclusive:
        raise SettingsError(
            "A rule that forces a label can lower a class's recall, and the model holds no texts "
            "to try that on. Give labelled rows that it has not seen with --data."
        )
    return forces_labels and bool(targets.precision)


def _claims(
    labels: LabelSpace, held_out: HeldOut, by_hand: dict[str, float], recall: dict[str, float]
) -> dict[str, float]:
    """For each protected class, the highest threshold that provably catches enough of its rows."""
    claims, needed, members = dict(by_hand), {}, labels.matrix(held_out.truth)
    for label, target in recall.items():
        number = labels.number_of(label)
        of_its_rows = np.sort(held_out.scores.probabilities[members[:, number], number])
        enough = np.flatnonzero(
            lower_bound(np.arange(1, len(of_its_rows) + 1), len(of_its_rows)) >= target
        )
        if not len(enough):
            raise SettingsError(
                f"There are too few held-out rows of '{label}' to promise a recall of {target:g}: "
                f"{len(of_its_rows)}, where it takes at least {rows_needed(target)}. Give more "
                "labelled rows with --data, or lower the target."
            )
        needed[label] = enough[0] + 1
        # From one half up, or from its own cutoff, a class is given anyway.
        claims[label] = min(
            float(of_its_rows[-needed[label]]), labels.cutoffs[number] if labels.cutoffs else 0.5
        )
    # Claims take rows from each other, so lower those that fall short until all are met.
    for _ in range(60):
        chosen, _ = held_out.decided_by(Policy(claims), labels)
        caught = (labels.matrix(chosen) & members).sum(0)
        short = [
            label for label, count in needed.items() if caught[labels.number_of(label)] < count
        ]
        if not short:
            return claims
        claims |= {label: claims[label] * 0.9 for label in short}
    raise SettingsError(
        f"The recall targets cannot all be met: '{short[0]}' keeps falling short, because its rows "
        "are claimed by another class or a rule, or have no known token. Lower a target."
    )


def _precision_cut(labels: LabelSpace, held_out: HeldOut, policy: Policy, target: float) -> float:
    """The lowest probability from which the accepted rows' precision provably reaches `target`."""
    decisions = held_out.decided_by(policy, labels)
    chosen, accepted = decisions.labels, decisions.accepted
    unruled = policy.decide(labels, scores := held_out.scores).labels
    confidence = labels.task.confidence(scores.probabilities, unruled)
    by_rule = held_out.ruling.replaces(scores) if held_out.ruling else np.zeros_like(accepted)
    confidence[by_rule] = np.inf
    # Rows over a hand-set threshold are accepted whatever the cut is.
    confidence[labels.matrix(chosen)[:, list(map(labels.number_of, policy.accept))].any(1)] = np.inf
    confidence, right = confidence[accepted], held_out.right(labels, chosen)[accepted]
    order = np.argsort(-confidence, kind="stable")
    ranked, rows = confidence[order], np.arange(1, len(order) + 1)
    hits = np.cumsum(right[order])
    cuttable = ranked > np.append(ranked[1:], -1)  # A threshold cannot part equal scores.
    passing = np.flatnonzero(cuttable & (lower_bound(hits, rows) >= target))
    if len(passing):
        return 0.0 if passing[-1] == len(rows) - 1 else min(float(ranked[passing[-1]]), 1.0)
    total, forced = len(held_out.truth), by_rule[accepted]
    if (~right[forced]).sum() > (1 - target) * forced.sum():
        raise SettingsError(
            f"A precision of {target:g} is out of reach: rules force a label on {forced.sum():,} "
            f"held-out rows, and only {right[forced].sum():,} of those are right. "
            "Correct the rules."
        )
    hopeful = np.flatnonzero(hits / rows > target)
    if len(hopeful):
        best = hopeful[lower_bound(hits[hopeful], rows[hopeful]).argmax()]
        wanted = math.ceil(rows_needed(target, hits[best] / rows[best]) * total / rows[best])
    elif total < rows_needed(target):
        wanted = rows_needed(target)
    else:
        raise SettingsError(
            f"No threshold reaches a precision of {target:g} on the {total:,} held-out rows. "
            "Lower the target, or improve the model."
        )
    raise SettingsError(
        f"There are too few held-out rows to promise a precision of {target:g}: {total:,}, where "
        f"it would take about {wanted:,}. Give more labelled rows with --data, or lower the target."
    )


def _with_parent_cut(
    labels: LabelSpace, held_out: HeldOut, policy: Policy, target: float
) -> Policy:
    """A parent is sure from `target` up, or from higher if the held-out rows call for that."""
    if not labels.tree:
        return policy
    decisions = held_out.decided_by(policy, labels)
    for floor in 1 - (1 - target) * np.array([1, 0.7, 0.5, 0.3, 0.1]):
        trial = dataclasses.replace(policy, accept_parent=round(float(floor), 6))
        right = labels.are_under(
            held_out.truth, trial.sure_parents(labels, held_out.scores, decisions)
        )
        if right.sum() >= target * len(right):
            return trial
    return policy
