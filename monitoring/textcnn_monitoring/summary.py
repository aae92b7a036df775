"""What a drift run reports: each window that it read, and the one that speaks for the present."""

import dataclasses
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.errors import TextCNNError
from textcnn.evaluation.evidence import SetAside, notes_on
from textcnn_monitoring.causes import Cause
from textcnn_monitoring.drift import Finding
from textcnn_monitoring.entries import Entry
from textcnn_monitoring.health import RECENT_SECONDS, State
from textcnn_monitoring.phrases import Phrase
from textcnn_monitoring.versions import Change
from textcnn_monitoring.windows import SAMPLE_ROWS
from textcnn_monitoring.wording import Bilingual, change_sentence, say, served_sentence

WORDS = {True: "drift", False: "no drift", None: "no verdict"}
_ALWAYS_SHOWN = ("oov_rate", "unseen_bigram_rate", "confidence", "accuracy", "precision")
_WINDOWS_SHOWN = 30


@dataclass(frozen=True)
class JudgedWindow:
    """A window, with the quotations that the history does not keep."""

    entry: Entry
    causes: list[Cause]
    phrases: list[Phrase] = dataclasses.field(default_factory=list)
    is_kept: bool = False  # from the history, because the log no longer has all its rows
    set_aside: SetAside = dataclasses.field(default_factory=dict)  # from the accuracy

    @classmethod
    def of(cls, entry: Entry, finding: Finding) -> "JudgedWindow":
        set_aside = finding.window.set_aside
        return cls(entry, finding.causes, finding.emerging_phrases, set_aside=set_aside)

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
            "rows_sampled": min(entry.rows - entry.unmeasured, SAMPLE_ROWS),
            "served": dataclasses.asdict(entry.served) if entry.served else None,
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
    name: str
    newest: JudgedWindow
    windows: list[JudgedWindow]
    changes: list[Change]
    health: State | None = None  # of the name; None if only a file was checked
    undelivered: Sequence[str] = ()  # the services that could not be notified

    @property
    def passes(self) -> bool:
        is_ailing = self.health not in (None, State.HEALTHY, State.NO_VERDICT)
        return self.newest.entry.drift is False and not is_ailing

    def check_delivery(self) -> None:
        if self.undelivered:
            raise TextCNNError(
                f"The message to {', '.join(self.undelivered)} was not delivered. Check the URL "
                "and the network. The next run tries again."
            )

    def as_dict(self) -> dict[str, Any]:
        """What `textcnn drift --json` prints."""
        return self.newest.as_dict() | {
            "name": self.name,
            "health": self.health,
            "windows": [x.as_dict() for x in self.windows],
            "events": list(map(self._event, self.changes)),
        }

    def _event(self, change: Change) -> dict[str, Any]:
        moment = self.newest.entry.calendar.moment
        event = {
            "time": moment(change.time).isoformat(),
            "before": change.before,
            "version": change.version,
        }
        if not change.shared_until:
            return event
        return event | {
            "shared": change.shared,
            "shared_until": moment(change.shared_until).isoformat(),
        }

    def blocks(self) -> list[Block]:
        entry = self.newest.entry
        blocks = self._history() if len(self.windows) > 1 else []
        blocks.append(Line(entry.verdict, "bad" if entry.drift else "heading"))
        if self.newest.is_kept:
            blocks.append(Line("This is the saved verdict: the log no longer has all those rows."))
        age = time.time() - max((x.entry.last for x in self.windows), default=entry.last)
        if age >= RECENT_SECONDS:
            blocks.append(
                Line(f"The newest of these texts is {age // 86_400:,.0f} days old.", "bad")
            )
        if self.health and entry.served and entry.served.labelled:
            blocks.append(Line(served_sentence(entry.served).en))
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
                percent(x.entry.served.accuracy if x.entry.served else None),
                WORDS[x.entry.drift],
                ", ".join(cause.name for cause in x.causes),
            ]
            for x in self.windows[-_WINDOWS_SHOWN:]
        ]
        entry = self.newest.entry
        return [
            Grid(["from", "model", "rows", "accuracy", "verdict", "causes"], rows, [2, 3]),
            *(Line(change_sentence(change, entry.calendar).en) for change in self.changes),
            Line(f"The texts of {entry.version} from {(self.newest.time or '')[:10]}:"),
        ]
