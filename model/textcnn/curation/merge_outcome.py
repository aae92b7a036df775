"""What merging a review did, as `textcnn merge` reports it."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.evaluation.evidence import SetAside, notes_on
from textcnn.labels.metrics import Interval

_CORRECTION_KEYS = ("row", "from", "to")


class Correction(NamedTuple):
    row: int
    before: str
    after: str


@dataclass(frozen=True)
class LiveAccuracy:
    """How often the model's suggestion was right, on the rows that were drawn at random."""

    accuracy: float
    interval: Interval
    rows: int
    unanswered: int
    also_drawn: int  # further rows in the figure: repeats, and texts that had a label already
    trained_on: int  # of all those rows, by that model
    accuracy_on_new_texts: float | None  # on the others


@dataclass
class Merge(Displayable):
    answered: int = 0
    unanswered: int = 0
    confirmed: int = 0  # rows of the data that already had the answer
    labelled: int = 0  # rows of the data that had no label
    added: int = 0  # reviewed texts that were not in the data
    changed: list[Correction] = field(default_factory=list)
    new_labels: list[str] = field(default_factory=list)
    live_accuracy: LiveAccuracy | None = None
    set_aside: SetAside = field(default_factory=dict)  # answers that are not in that figure
    notes: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        changed = [dict(zip(_CORRECTION_KEYS, row, strict=True)) for row in self.changed]
        return dataclasses.asdict(self) | {"changed": changed}

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [
            Line(
                f"{len(self.changed)} label(s) changed, {self.labelled} filled in, "
                f"{self.confirmed} confirmed, {self.added} row(s) added; "
                f"{self.unanswered} not answered."
            )
        ]
        if self.changed:
            blocks.append(Grid(_CORRECTION_KEYS, self.changed[:20]))
        if self.new_labels:
            names = ", ".join(map(repr, self.new_labels))
            blocks.append(Line(f"New classes: {names}. Check that none is a typing mistake."))
        if live := self.live_accuracy:
            low, high = map(percent, live.interval)
            figures = f"{percent(live.accuracy)} ({low} to {high})"
            more = f" and {live.also_drawn} that needed no answer" if live.also_drawn else ""
            blocks.append(Line(f"Live accuracy, from {live.rows} random rows{more}: {figures}."))
            if live.trained_on:
                blocks.append(Line(_on_new_texts(live)))
            blocks += map(Line, notes_on(self.set_aside))
            if live.unanswered:
                warning = (
                    "random rows have no answer; if they were the hard ones, that is too high."
                )
                blocks.append(Line(f"{live.unanswered} {warning}"))
        return blocks


def _on_new_texts(live: LiveAccuracy) -> str:
    warning = (
        f"The model had trained on {live.trained_on} of those texts, so new ones may do worse."
    )
    if live.accuracy_on_new_texts is None:
        return f"{warning} To measure that, train on the merged rows."
    others = live.rows + live.also_drawn - live.trained_on
    return (
        f"{warning} On the other {others}, its accuracy is {percent(live.accuracy_on_new_texts)}."
    )
