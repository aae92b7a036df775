"""What a drift run reports: the health, and each window that it read."""

import dataclasses
import time
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.errors import TextCNNError
from textcnn.evaluation.evidence import notes_on
from textcnn_monitoring.causes import is_from_labels
from textcnn_monitoring.health import RECENT_SECONDS, Health, State
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.samples import SAMPLE_ROWS
from textcnn_monitoring.versions import Change, changes_in
from textcnn_monitoring.windows import Window
from textcnn_monitoring.wording import change_sentence, phrases_sentence, served_sentence

_WORDS = {True: "drift", False: "no drift", None: "no verdict"}
_ALWAYS_SHOWN = ("oov_rate", "unseen_bigram_rate", "confidence", "accuracy", "precision")
_WINDOWS_SHOWN = 30


@dataclass(frozen=True)
class DriftSummary(Displayable):
    name: str
    health: Health
    windows: list[Window]
    history: list[Window] | None = None  # all of the service's; None if only a file was tested
    expired: Set[str] = frozenset()  # the windows of which the log no longer has every row
    undelivered: Sequence[str] = ()  # the services that could not be notified

    @property
    def present(self) -> Window:
        """The window that says most about now, with every open problem and the pooled labels."""
        health = self.health
        window = health.present or Window("", Calendar(), 0, "", {}, 0, is_dated=False)
        signals = {name: own for name, own in window.signals.items() if not is_from_labels(name)}
        signals |= health.quality.signals if health.quality else {}
        return replace(window, causes=list(health.causes), signals=signals, served=health.served)

    @property
    def version(self) -> str | None:
        return next(filter(None, self.health.versions), self.present.model) or None

    @property
    def drift(self) -> bool | None:
        return None if self.health.state is State.NO_VERDICT else self.present.drift

    @property
    def changes(self) -> list[Change]:
        since = min((window.start for window in self.windows if window.calendar.period), default=0)
        times = (window.versions for window in self.history or self.windows)
        return [change for change in changes_in(times) if change.time >= since and self.windows]

    def check_delivery(self) -> None:
        if self.undelivered:
            raise TextCNNError(
                f"The message to {', '.join(self.undelivered)} was not delivered. Check the URL "
                "and the network. The next run tries again."
            )

    def as_dict(self) -> dict[str, Any]:
        """What `textcnn drift --json` prints."""
        quality = self.health.quality
        return self._window(self.present) | {
            "drift": self.drift,
            "verdict": self.health.said.en,
            "model_version": self.version,
            "targets": quality and quality.targets,
            "rests_on": quality and quality.rests_on and vars(quality.rests_on),
            "name": self.name,
            "health": None if self.history is None else self.health.state,
            "windows": list(map(self._window, self.windows)),
            "events": list(map(self._event, self.changes)),
        }

    def _window(self, window: Window) -> dict[str, Any]:
        return {
            "drift": window.drift,
            "verdict": window.said.en,
            "time": window.time,
            "model_version": window.version,
            "rows": window.rows,
            "rows_unmeasured": window.unmeasured,
            "rows_sampled": min(window.rows - window.unmeasured, SAMPLE_ROWS),
            "served": window.served and dataclasses.asdict(window.served),
            "set_aside": window.set_aside,
            "from_history": window.id in self.expired,
            "causes": [cause.as_dict() for cause in window.causes],
            "emerging_phrases": list(map(dataclasses.asdict, window.phrases)),
            "signals": {name: reading.as_dict() for name, reading in window.signals.items()},
        }

    def _event(self, change: Change) -> dict[str, Any]:
        moment = self.windows[-1].calendar.moment
        event = change._asdict() | {"time": moment(change.time).isoformat()}
        if not change.shared_until:
            return {key: event[key] for key in ("time", "before", "version")}
        return event | {"shared_until": moment(change.shared_until).isoformat()}

    def blocks(self) -> list[Block]:
        window = self.present
        blocks = self._history() if len(self.windows) > 1 else []
        blocks.append(Line(self.health.said.en, "bad" if window.causes else "heading"))
        if window.id in self.expired:
            blocks.append(Line("This is the saved verdict: the log no longer has all those rows."))
        age = time.time() - max((own.last for own in self.windows), default=time.time())
        if age >= RECENT_SECONDS:
            blocks.append(
                Line(f"The newest of these texts is {age // 86_400:,.0f} days old.", "bad")
            )
        if self.history and window.served and window.served.labelled:
            blocks.append(Line(served_sentence(window.served).en))
        blocks += [Line(f"Accuracy: {note}") for note in notes_on(window.set_aside)]
        for cause in window.causes:
            phrases = (
                f" {phrases_sentence(window.phrases).en}" if cause.kind == "vocabulary" else ""
            )
            blocks.append(Line(f"- {cause.kind}: {cause.detail}{phrases}"))
            blocks += [Line(f"    {example}", "aside") for example in cause.examples]
        shown = [
            [name, f"{reading.value:.3f}", f"{reading.usual:.3f}", "out of range" * reading.alarm]
            for name, reading in window.signals.items()
            if reading.alarm or name in _ALWAYS_SHOWN
        ]
        return [*blocks, Grid(["signal", "now", "usually", ""], shown, [1, 2])] if shown else blocks

    def _history(self) -> list[Block]:
        rows = [
            [
                (window.time or "")[:10],
                window.version,
                window.rows,
                percent(window.served.accuracy if window.served else None),
                _WORDS[window.drift],
                ", ".join(cause.name for cause in window.causes),
            ]
            for window in self.windows[-_WINDOWS_SHOWN:]
        ]
        return [
            Grid(["from", "model", "rows", "accuracy", "verdict", "causes"], rows, [2, 3]),
            *(Line(change_sentence(own, self.windows[-1].calendar).en) for own in self.changes),
            Line(f"Now, for {self.version}:" if self.history else "In all:"),
        ]
