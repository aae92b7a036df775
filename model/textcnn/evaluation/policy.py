"""Turning targets for precision and recall into thresholds, from scores on held-out rows."""

import bisect
import dataclasses
from collections.abc import Sequence

import numpy as np

from textcnn.base.arrays import Bools1d
from textcnn.errors import SettingsError
from textcnn.evaluation.bounds import RunningTally, lower_bound, rows_needed
from textcnn.evaluation.evidence import notes_on
from textcnn.evaluation.held_out import HeldOut
from textcnn.evaluation.refusal import RefusedTargetError, best_on_offer, cause_of_refusal
from textcnn.labels.policy import Policy, Targets
from textcnn.labels.rules import Rule
from textcnn.labels.space import LabelSpace

KEEP_IN_SCOPE = 0.95
_FEWEST_FOR_SCOPE = 20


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
    doubts_rules = held_out.tried_rules is None and doubts_untried_rules(rules, targets, labels)
    keep = targets.keep_in_scope or KEEP_IN_SCOPE
    in_scope = held_out.is_known & ~labels.are_out_of_scope(held_out.truth)
    familiar = held_out.scores.familiarity[in_scope]
    is_enough = len(familiar) >= _FEWEST_FOR_SCOPE
    if keep < 1 and targets.keep_in_scope and not is_enough:
        raise SettingsError(
            f"There are too few held-out rows to tell what is in scope: {len(familiar)}, where it "
            f"takes {_FEWEST_FOR_SCOPE}. Give labelled rows with --data.{_set_aside_in(held_out)}"
        )
    floor = None
    if keep < 1 and is_enough:
        weights = held_out.sampling.weights[in_scope]
        floor = float(np.quantile(familiar, 1 - keep, weights=weights, method="inverted_cdf"))
    # Where classes compete, a label can win below its threshold, and is then sent to review.
    set_by_hand = by_hand if labels.task.is_exclusive else {}
    claims = _claims(labels, held_out, by_hand, recall)
    policy = Policy(
        claims, set_by_hand, floor, targets, doubts_rules=doubts_rules, basis=held_out.basis
    )
    return with_precision_cut(labels, held_out, policy)


def with_precision_cut(
    labels: LabelSpace, held_out: HeldOut, policy: Policy, least: float = 0.0
) -> Policy:
    """`policy`, accepting from where its precision target is met, but not from below `least`."""
    if (target := policy.targets.precision) is None:
        return policy
    stated = {labels.names[labels.number_of(name)] for name in policy.targets.threshold}
    by_hand = {x: policy.accept[x] for x in sorted(stated) if labels.task.is_exclusive}
    policy = dataclasses.replace(policy, accept=by_hand, accept_parent=None)
    cut = max(_precision_cut(labels, held_out, policy, target), least)
    policy = dataclasses.replace(policy, accept=dict.fromkeys(labels.names, cut) | by_hand)
    return _with_parent_cut(labels, held_out, policy, target)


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
    claims = dict(by_hand)
    members = labels.matrix(held_out.truth)

    def is_met(label: str, caught: Bools1d) -> bool:
        """`caught` has an entry for each row of the class."""
        tally = RunningTally.of(caught, held_out.sampling[members[:, labels.number_of(label)]])
        return bool((lower_bound(tally.hits[-1:], tally.groups[-1:]) >= recall[label]).any())

    for label, target in recall.items():
        number = labels.number_of(label)
        of_its_rows = held_out.scores.probabilities[members[:, number], number]
        falling = np.unique(of_its_rows)[::-1].tolist()
        first = bisect.bisect(falling, False, key=lambda x: is_met(label, of_its_rows >= x))
        if first == len(falling):
            count = held_out.sampling[members[:, number]].group_count
            raise SettingsError(
                f"There are too few different held-out rows of '{label}' to promise a recall of "
                f"{target:g}: {count}, where it takes at least {rows_needed(target)}. Give more "
                f"labelled rows with --data, or lower the target.{_set_aside_in(held_out)}"
            )
        # From one half up, or from its own cutoff, a class is given anyway.
        claims[label] = min(falling[first], labels.cutoffs[number] if labels.cutoffs else 0.5)
    # Claims take rows from each other, so lower those that fall short until all are met.
    for _ in range(60):
        got = labels.matrix(held_out.decided_by(Policy(claims), labels).labels)
        numbers = {label: labels.number_of(label) for label in recall}
        short = [x for x, at in numbers.items() if not is_met(x, got[members[:, at], at])]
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
    chosen = decisions.labels
    accepted = decisions.accepted
    unruled = policy.decide(labels, scores := held_out.scores).labels
    confidence = labels.task.confidence(scores.probabilities, unruled)
    by_rule = held_out.forced(labels)
    confidence[by_rule] = np.inf
    # Rows over a hand-set threshold are accepted whatever the cut is.
    confidence[labels.matrix(chosen)[:, list(map(labels.number_of, policy.accept))].any(1)] = np.inf
    order = np.flatnonzero(accepted)[np.argsort(-confidence[accepted], kind="stable")]
    ranked = confidence[order]
    right = held_out.right(labels, chosen)[order]
    tally = RunningTally.of(right, held_out.sampling[order])
    cuttable = ranked > np.append(ranked[1:], -1)  # A threshold cannot part equal scores.
    at_worst = tally.without_hits(held_out.untried_share * held_out.group_count)
    if (last := at_worst.longest_promise(target, cuttable)) is not None:
        # A sample of traffic may lack the least sure answers, if nobody has labelled those.
        takes_all = last == len(order) - 1 and not held_out.basis.is_traffic
        return 0.0 if takes_all else min(float(ranked[last]), 1.0)
    if tally.longest_promise(target, cuttable) is not None:
        raise SettingsError(
            f"A precision of {target:g} cannot be promised with untried rules. They may match up "
            f"to {held_out.untried_share:.0%} of the texts, and so take the right answers out of "
            "the accepted ones. Give labelled rows to try them on with --data."
        )
    forced = right[by_rule[order]]
    if (~forced).sum() > (1 - target) * len(forced):
        raise SettingsError(
            f"A precision of {target:g} is out of reach: rules force a label on {len(forced):,} "
            f"held-out rows, and only {forced.sum():,} of those are right. Correct the rules."
        )
    weights = held_out.sampling.weights
    shares = np.cumsum(weights[order]) / weights.sum() - held_out.untried_share
    raise RefusedTargetError(
        target,
        lambda: cause_of_refusal(target, tally, order, right, held_out),
        lambda: best_on_offer(target, at_worst, cuttable, shares) + _set_aside_in(held_out),
    )


def _set_aside_in(held_out: HeldOut) -> str:
    return "".join(f" {note}" for note in notes_on(held_out.set_aside))


def _with_parent_cut(
    labels: LabelSpace, held_out: HeldOut, policy: Policy, target: float
) -> Policy:
    """A parent is sure from `target` up, or from higher if the held-out rows call for that."""
    if not labels.tree:
        return policy
    for floor in 1 - (1 - target) * np.array([1, 0.7, 0.5, 0.3, 0.1]):
        trial = dataclasses.replace(policy, accept_parent=round(float(floor), 6))
        parents = held_out.decided_by(trial, labels).parents
        tally = RunningTally.of(
            labels.are_under(held_out.truth, parents), held_out.sampling[parents >= 0]
        )
        if (tally.hits[-1:] >= target * tally.groups[-1:]).all():
            return trial
    return policy
