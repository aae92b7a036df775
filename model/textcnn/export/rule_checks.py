"""Checking rules against the model that is to hold them."""

import dataclasses
from collections.abc import Mapping, Sequence

from textcnn.artifact.sections import Model
from textcnn.base.progress import Note, OnProgress
from textcnn.data.side_tables.rules import read_rules
from textcnn.data.source import Source
from textcnn.errors import DataError
from textcnn.labels.rules import Rule
from textcnn.labels.space import LabelSpace
from textcnn.text.phrase_search import first_phrases


def rules_in(
    source: Source, model: Model, on_progress: OnProgress
) -> tuple[tuple[Rule, ...], list[str]]:
    """The rules of a table that can apply, and a sentence on each that cannot."""
    rules = {f"Row {row} of {source.name}": x for row, x in read_rules(source).items()}
    if place := next((place for place, x in rules.items() if set(x.phrase) & set("|｜*＊")), None):
        on_progress(
            Note(f"{place} has | or *, which match only themselves. There are no patterns.")
        )
    return checked_rules(rules, model)


def checked_rules(rules: Mapping[str, Rule], model: Model) -> tuple[tuple[Rule, ...], list[str]]:
    """Each rule is under what a message should call it."""
    named = [_with_class_name(rule, place, model.labels) for place, rule in rules.items()]
    kept = []
    faults = []
    for place, rule, winner in zip(rules, named, _winners(named, model), strict=True):
        if winner is rule:
            kept.append(rule)
        else:
            cause = (
                f"the earlier rule '{winner.phrase}' always matches first"
                if winner
                else "it has no visible character"
            )
            faults.append(
                f"{place} can never apply, and is left out: for '{rule.phrase}', {cause}."
            )
    return tuple(kept), faults


def _with_class_name(rule: Rule, place: str, labels: LabelSpace) -> Rule:
    if rule.label and labels.lacking([rule.label]):
        raise DataError(
            f"{place} gives the label '{rule.label}', which the model does not have. Its classes "
            f"are {', '.join(labels.names[:30])}. A rule gives one of them."
        )
    return dataclasses.replace(
        rule, label=rule.label and labels.names[labels.number_of(rule.label)]
    )


def _winners(rules: Sequence[Rule], model: Model) -> list[Rule | None]:
    """For each rule, the first that matches every text that it matches."""
    scan = model.text.scan([rule.phrase for rule in rules])
    as_whole = first_phrases(scan, [rule.equals for rule in rules], scan)
    inside = model.text.scan(["" if rule.equals else rule.phrase for rule in rules])
    as_part = first_phrases(inside, [False] * len(rules), scan)
    numbers = ((as_whole if rule.equals else as_part)[at] for at, rule in enumerate(rules))
    return [rules[number] if number >= 0 else None for number in numbers]
