"""What the promotion gate says about a new model."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.evaluation.evidence import SetAside, notes_on
from textcnn.labels.metrics import Interval

Verdict = Literal["promote", "reject", "inconclusive"]
_CHANGES_SHOWN = 10


@dataclass(frozen=True)
class ChangedAnswer:
    row: int
    text: str  # masked
    label: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class Changes:
    """The rows that the two models answer differently."""

    rows: int
    fixed: int
    broken: int
    examples: list[ChangedAnswer]  # broken ones first


@dataclass(repr=False)
class Comparison(Displayable):
    """`verdict` is `promote` only if the new model was shown to be better. `reasons` says why."""

    verdict: Verdict = "inconclusive"
    reasons: list[str] = field(default_factory=list)
    rows: int = 0
    groups: int = 0  # among those rows; near-copies are one
    set_aside: SetAside = field(default_factory=dict)
    rival: str = "the old model"
    old_macro_f1: float | None = None
    new_macro_f1: float | None = None
    difference: float | None = None
    interval: Interval | None = None  # 95%, for the difference
    labels_added: list[str] = field(default_factory=list)
    labels_removed: list[str] = field(default_factory=list)
    changed: Changes | None = None
    tested_macro_f1: float | None = None  # of the new model on `rows`, whatever the rival
    old_accepted: float | None = None  # the share of `rows` that skips a person
    new_accepted: float | None = None
    rules_removed: list[str] = field(default_factory=list)  # their phrases
    stand_in: bool = False  # whether the figures are those of a model trained without the rows

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}. {' '.join(self.reasons)}>"

    @property
    def rows_trained_on(self) -> int:
        """By either model."""
        return self.set_aside.get("trained_on", 0)

    def as_dict(self) -> dict[str, Any]:
        """What `textcnn compare --json` prints."""
        document = asdict(self) | {"rows_trained_on": self.rows_trained_on}
        return document if self.changed else document | {"changed": {}}

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [
            Line(f"Verdict: {self.verdict}", "good" if self.verdict == "promote" else "bad"),
            *(Line(f"- {reason}") for reason in self.reasons),
            Line(f"Tested on {self.rows:,} rows, with {self.groups:,} different texts."),
            *map(Line, notes_on(self.set_aside)),
        ]
        if self.old_accepted is not None and self.old_accepted != self.new_accepted:
            shares = f"{percent(self.old_accepted)} to {percent(self.new_accepted)}"
            blocks.append(Line(f"The share of rows that skip a person goes from {shares}."))
        if removed := self.rules_removed:
            phrases = ", ".join(removed[:_CHANGES_SHOWN])
            blocks.append(Line(f"{len(removed):,} rule(s) are gone or changed: {phrases}.", "bad"))
        if self.labels_added:
            blocks.append(Line(f"New classes: {', '.join(map(repr, self.labels_added))}."))
        if changed := self.changed:
            counts = f"{changed.fixed:,} fixed, {changed.broken:,} broken"
            blocks.append(Line(f"{changed.rows:,} answers changed: {counts}."))
            if shown := [asdict(example) for example in changed.examples[:_CHANGES_SHOWN]]:
                blocks.append(Grid(list(shown[0]), [list(row.values()) for row in shown]))
        return blocks
