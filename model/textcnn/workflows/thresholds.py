"""Giving a model thresholds that meet some targets, and rules that overrule it."""

import dataclasses

from textcnn.base.progress import Note, OnProgress, tell
from textcnn.data.dataset import Dataset
from textcnn.data.source import Source
from textcnn.errors import SettingsError
from textcnn.evaluation.held_out import HeldOut
from textcnn.evaluation.policy import doubts_untried_rules, fit_policy, with_precision_cut
from textcnn.evaluation.policy_outcome import PolicyOutcome
from textcnn.evaluation.promises import lost_targets, removed_rules
from textcnn.export.rule_checks import rules_in
from textcnn.inference.classifier import Classifier
from textcnn.labels.policy import Targets

_UNTRIED = (
    "The rules were not tried on labelled rows, so the precision cannot be promised for the labels "
    "that they force. Where a rule changes an answer, it goes to review. To have those accepted, "
    "give --data."
)


def joined_targets(
    classifier: Classifier, stated: Targets, *, replace: bool, on_progress: OnProgress
) -> tuple[Targets, list[str]]:
    """`stated` with the model's own targets, unless they `replace` them; and those given up."""
    if not stated:
        raise SettingsError("Give a target: --precision, --recall, --threshold or --keep-in-scope.")
    stored = classifier.sections.policy.targets
    targets = stated if replace else stated.on_top_of(stored)
    if targets != stated:
        on_progress(Note(f"With the model's own, the targets are now {targets}."))
    lost = lost_targets(stored, targets)
    tell(on_progress, (f"The model no longer has {target} among its targets." for target in lost))
    return targets, lost


def set_thresholds(
    classifier: Classifier, targets: Targets, data: Dataset | None, on_progress: OnProgress
) -> PolicyOutcome:
    """They replace any that it had. They come from the evidence in `data`, if that is given."""
    held_out = HeldOut.among(classifier, data) if data else HeldOut.stored_in(classifier)
    if not data and len(held_out.truth) < (
        rows := classifier.file.record.provenance.validation.rows
    ):
        on_progress(
            Note(
                f"The model had room for {len(held_out.truth):,} of its {rows:,} held-out rows. "
                "For more, give --data, or train with a larger --max-size."
            )
        )
    policy = fit_policy(classifier.sections.labels, held_out, targets, classifier.sections.rules)
    tell(on_progress, [_UNTRIED] * policy.doubts_rules)
    return PolicyOutcome.of(Classifier(classifier.file.with_policy(policy)), held_out)


def set_rules(
    classifier: Classifier, table: Source, data: Dataset | None, on_progress: OnProgress
) -> tuple[Classifier, list[str]]:
    """They replace any that it had. Also gives a sentence on each rule that can never apply."""
    rules, faults = rules_in(table, classifier.sections, on_progress)
    tell(on_progress, faults)
    if removed := removed_rules(classifier.sections.rules, rules):
        on_progress(
            Note(
                f"{len(removed):,} earlier rule(s) are gone or changed: {', '.join(removed[:10])}."
            )
        )
    policy = classifier.sections.policy
    targets = classifier.sections.policy.targets
    ruled = Classifier(classifier.file.with_policy(policy, rules))
    if not targets:
        return ruled, faults
    if data:
        return set_thresholds(ruled, targets, data, on_progress).classifier, faults
    labels = ruled.sections.labels
    held_out = HeldOut.stored_in(ruled)
    # The cut may have come from rows that show more than the stored ones, so it only ever rises.
    by_hand = {labels.names[labels.number_of(name)] for name in targets.threshold}
    cut = max((x for name, x in policy.accept.items() if name not in by_hand), default=0.0)
    if not policy.doubts_rules and any(rule.label for rule in classifier.sections.rules):
        policy = fit_policy(labels, held_out, targets, rules)  # The old rules helped to meet them.
    policy = dataclasses.replace(policy, doubts_rules=doubts_untried_rules(rules, targets, labels))
    tell(on_progress, [_UNTRIED] * policy.doubts_rules)
    if held_out.untried_share or classifier.sections.rules:
        policy = with_precision_cut(labels, held_out, policy, cut)
    return Classifier(ruled.file.with_policy(policy)), faults
