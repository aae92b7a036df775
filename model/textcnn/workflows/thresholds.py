"""Giving a model thresholds that meet some targets, and rules that overrule it."""

import dataclasses
from pathlib import Path

from textcnn.base.progress import Note, OnProgress, tell
from textcnn.data.dataset import Dataset
from textcnn.data.given import as_dataset
from textcnn.data.side_tables.class_map import read_class_map
from textcnn.data.source import DataOptions, Source
from textcnn.errors import SettingsError, require_extra
from textcnn.evaluation.held_out import HeldOut
from textcnn.evaluation.policy import doubts_untried_rules, fit_policy, with_precision_cut
from textcnn.evaluation.policy_outcome import PolicyOutcome
from textcnn.evaluation.promises import lost_targets, removed_rules
from textcnn.export.rule_checks import rules_in
from textcnn.inference.classifier import Classifier
from textcnn.labels.policy import Targets
from textcnn.traffic.folders import is_log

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


def held_out_in(
    classifier: Classifier, data: Dataset | Path, reading: DataOptions, on_progress: OnProgress
) -> HeldOut:
    """Return the model's scores on the rows of a labelled file, or of a traffic log."""
    if isinstance(data, Path) and is_log(data):
        require_extra("traffic")
        from textcnn.workflows.traffic_sample import held_out_in_log

        return held_out_in_log(
            classifier, data, read_class_map(reading.get("class_map")), on_progress
        )
    rows = as_dataset(data, None, reading, classifier)
    tell(on_progress, [] if rows is data else rows.notes)
    return HeldOut.among(classifier, rows)


def set_thresholds(
    classifier: Classifier, targets: Targets, given: HeldOut | None, on_progress: OnProgress
) -> PolicyOutcome:
    """Replace the model's thresholds. They come from the `given` rows, or else the stored ones."""
    held_out = given or HeldOut.stored_in(classifier)
    rows = classifier.file.record.provenance.validation.rows
    if not given and len(held_out.truth) < rows:
        on_progress(
            Note(
                f"The model had room for {len(held_out.truth):,} of its {rows:,} held-out rows. "
                "For more, give --data, or train with a larger --max-size."
            )
        )
    if classifier.sections.policy.rests_on_traffic and not held_out.basis.is_traffic:
        on_progress(
            Note("The earlier thresholds rested on traffic. To keep that, give --data LOG.")
        )
    policy = fit_policy(classifier.sections.labels, held_out, targets, classifier.sections.rules)
    tell(on_progress, [_UNTRIED] * policy.doubts_rules)
    return PolicyOutcome.of(Classifier(classifier.file.with_policy(policy)), held_out)


def set_rules(
    classifier: Classifier,
    table: Source,
    data: Dataset | Path | None,
    reading: DataOptions,
    on_progress: OnProgress,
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
        given = held_out_in(ruled, data, reading, on_progress)
        return set_thresholds(ruled, targets, given, on_progress).classifier, faults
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
