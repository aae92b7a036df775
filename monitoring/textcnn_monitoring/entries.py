"""A window as a workspace keeps it: its verdict and its measurements, and none of its texts."""

import dataclasses
import hashlib
import time
import uuid
from dataclasses import dataclass
from typing import Any

from textcnn.evaluation.served import ServedFigures
from textcnn_monitoring.causes import Cause
from textcnn_monitoring.drift import CLASS_SIGNAL, Finding
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.signals import Reading
from textcnn_monitoring.versions import UNKNOWN_VERSION, AnswerTimes
from textcnn_monitoring.wording import Bilingual

FORMAT_VERSION = 2
# Faults that are looked for in whichever script, opening or length is commonest. Healthy texts have
# a commonest one too, so only the part above the usual share says anything.
RELATIVE_SIGNALS = ("script", "template", "truncation")
_CLASSES_KEPT = 12


@dataclass(frozen=True)
class Entry:
    id: str  # also that of its Evidently snapshot
    calendar: Calendar
    start: float
    model: str  # the base version
    versions: AnswerTimes
    rows: int
    unmeasured: int
    drift: bool | None
    verdict: str
    causes: list[Cause]  # without their examples
    signals: dict[str, Reading]
    verdict_in_chinese: str = ""
    is_dated: bool = True  # If not, its times are those of the run.
    served: ServedFigures | None = None
    check: str | None = None  # the name of what was checked; None for served traffic

    @classmethod
    def of(cls, finding: Finding, calendar: Calendar, version: str, check: str | None) -> "Entry":
        """`version` stands for the model if the rows have no times."""
        window = finding.window
        start = time.time() if window.start is None else window.start
        versions = window.versions or {version: [start]}
        if not calendar.period:
            place = hashlib.sha256(window.features.tobytes()).hexdigest()
        else:  # A period of served traffic may have several windows.
            place = f"{calendar} {start if check else min(map(min, versions.values()))}"
        return cls(
            str(uuid.uuid5(uuid.NAMESPACE_URL, f"textcnn:{check!a} {window.model} {place}")),
            calendar,
            start,
            window.model,
            versions,
            window.rows,
            window.unmeasured,
            finding.drift,
            finding.verdict,
            [dataclasses.replace(cause, examples=[]) for cause in finding.causes],
            {name: signal.reading for name, signal in finding.signals.items()},
            finding.said.zh,
            window.start is not None,
            window.tally.figures() if window.tally.texts else None,
            check,
        )

    @property
    def first(self) -> float:
        return min(times[0] for times in self.versions.values())

    @property
    def last(self) -> float:
        return max(times[-1] for times in self.versions.values())

    @property
    def version(self) -> str:
        """The one that answered last."""
        known = (version for version in self.versions if version != UNKNOWN_VERSION)
        return max(known, key=lambda version: self.versions[version][-1], default=self.model)

    @property
    def end(self) -> float:
        return self.calendar.end(self.start) if self.calendar.period else self.start

    @property
    def said(self) -> Bilingual:
        return Bilingual(self.verdict, self.verdict_in_chinese)

    def kept_signals(self) -> dict[str, Reading]:
        """Of the classes, only the largest and those out of range."""
        classes = [name for name in self.signals if name.startswith(CLASS_SIGNAL)]
        small = sorted(classes, key=lambda name: -self.signals[name].usual)[_CLASSES_KEPT:]
        return {name: x for name, x in self.signals.items() if x.alarm or name not in small}

    def to_json(self) -> dict[str, Any]:
        stored = dataclasses.replace(self, signals=self.kept_signals())
        return {"format": FORMAT_VERSION, **dataclasses.asdict(stored)}

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> "Entry":
        if document.pop("format") != FORMAT_VERSION:
            raise ValueError("it is in a newer format")
        if served := document.get("served"):
            figures: Any = {key: tuple(x) if type(x) is list else x for key, x in served.items()}
            served = ServedFigures(**figures)
        parts: dict[str, Any] = {
            "calendar": Calendar(**document["calendar"]),
            "causes": [Cause(**cause) for cause in document["causes"]],
            "signals": {name: Reading(**x) for name, x in document["signals"].items()},
            "served": served,
        }
        return cls(**(document | parts))
