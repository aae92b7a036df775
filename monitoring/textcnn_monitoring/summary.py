"""What a drift run reports: each window that it read, and the one that speaks for the present."""

import dataclasses
import time
from dataclasses import dataclass
from typing import Any

from textcnn.base.display import Block, Displayable, Grid, Line
from textcnn.evaluation.evidence import SetAside, notes_on
from textcnn_monitoring.drift import Cause
from textcnn_monitoring.entries import Entry
from textcnn_monitoring.phrases import Phrase
from textcnn_monitoring.timeline import Change
from textcnn_monitoring.wording import Bilingual, say

WORDS = {True: "drift", False: "no drift", None: "no verdict"}
_ALWAYS_SHOWN = ("oov_rate", "unseen_bigram_rate", "confidence", "accuracy")


@dataclass(frozen=True)
class Judged:
    """A window, with the quotations that the history does not keep."""

    entry: Entry
    causes: list[Cause]
    phrases: list[Phrase]
    sampled: int
    is_kept: bool = False  # from the history, because the log no longer has all its rows
    set_aside: SetAside = dataclasses.field(default_factory=dict)  # from the accuracy

    @property
    def time(self) -> str | None:
        return (
            self.entry.calendar.moment(self.entry.start).isoformat()
            if self.entry.is_dated
            else None
        )

    def as_dict(self) -> dict[str, Any]:
        entry = self.entry
        return {
            "drift": entry.drift,
            "verdict": entry.verdict,
            "time": self.time,
            "model_version": entry.version,
            "rows": entry.rows,
            "rows_unmeasured": entry.unmeasured,
            "rows_sampled": self.sampled,
            "set_aside": self.set_aside,
            "from_history": self.is_kept,
            "causes": [cause.as_dict() for cause in self.causes],
            "emerging_phrases": list(map(dataclasses.asdict, self.phrases)),
            "signals": {name: reading.as_dict() for name, reading in entry.signals.items()},
        }

    @property
    def new_phrases(self) -> Bilingual:
        listed = ", ".join(f"{phrase.phrase} ({phrase.count})" for phrase in self.phrases[:8])
        return say("new_phrases", phrases=listed) if listed else Bilingual("", "")


@dataclass(frozen=True)
class DriftSummary(Displayable):
    newest: Judged
    windows: list[Judged]
    changes: list[Change]

    def as_dict(self) -> dict[str, Any]:
        """What `textcnn drift --json` prints."""
        moment = self.newest.entry.calendar.moment
        events = [x._asdict() | {"time": moment(x.time).isoformat()} for x in self.changes]
        return self.newest.as_dict() | {
            "windows": [x.as_dict() for x in self.windows],
            "events": events,
        }

    def blocks(self) -> list[Block]:
        entry = self.newest.entry
        blocks = self._history() if len(self.windows) > 1 else []
        blocks.append(Line(entry.verdict, "bad" if entry.drift else "heading"))
        if self.newest.is_kept:
            blocks.append(Line("This is the saved verdict: the log no longer has all those rows."))
        if entry.is_dated and (days := int((time.time() - entry.last) // 86_400)) >= 2:
            blocks.append(Line(f"The newest of these texts is {days:,} days old.", "bad"))
        blocks += [Line(f"Accuracy: {note}") for note in notes_on(self.newest.set_aside)]
        for cause in self.newest.causes:
            phrases = f" {self.newest.new_phrases.en}" if cause.kind == "vocabulary" else ""
            blocks.append(Line(f"- {cause.kind}: {cause.detail}{phrases}"))
            blocks += [Line(f"    {example}", "aside") for example in cause.examples]
        shown = [
            [name, f"{reading.value:.3f}", f"{reading.usual:.3f}", "out of range" * reading.alarm]
            for name, reading in entry.signals.items()
            if reading.alarm or name in _ALWAYS_SHOWN
        ]
        header = [f"in {entry.rows:,} rows", "now", "usually", ""]
        return [*blocks, Grid(header, shown, [1, 2])] if shown else blocks

    def _history(self) -> list[Block]:
        rows = [
            [
                (x.time or "")[:10],
                x.entry.version,
                x.entry.rows,
                WORDS[x.entry.drift],
                ", ".join(c.name for c in x.causes),
            ]
            for x in self.windows
        ]
        entry, moment = self.newest.entry, self.newest.entry.calendar.moment
        return [
            Grid(["from", "model", "rows", "verdict", "causes"], rows, [2]),
            *(
                Line(f"{moment(x.time):%Y-%m-%d %H:%M}: {x.version} took over from {x.before}.")
                for x in self.changes
            ),
            Line(f"The window of {entry.version} from {(self.newest.time or '')[:10]}:"),
        ]
