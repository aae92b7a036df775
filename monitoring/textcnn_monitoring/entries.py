"""A window as the history keeps it: its verdict and its measurements, and none of its texts."""

import dataclasses
import datetime as dt
import hashlib
import time
import uuid
from dataclasses import dataclass
from typing import Any

from textcnn_monitoring.drift import CLASS_SIGNAL, KINDS, Cause, Finding
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.signals import Reading
from textcnn_monitoring.stints import Span

FORMAT_VERSION = 1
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
    versions: dict[str, Span]
    rows: int
    unmeasured: int
    drift: bool | None
    verdict: str
    causes: list[Cause]  # without their examples
    signals: dict[str, Reading]
    verdict_in_chinese: str = ""
    # For a version that another one interrupted, each time that it answered
    stints: dict[str, list[Span]] = dataclasses.field(default_factory=dict)
    is_dated: bool = True  # If not, its times are those of the run.

    @classmethod
    def of(cls, finding: Finding, calendar: Calendar, version: str) -> "Entry":
        """`version` stands for the model if the rows have no times."""
        window = finding.window
        start = time.time() if window.start is None else window.start
        # A period keeps its id as it fills up. Any other window is known by its content.
        content = hashlib.sha256(window.features.tobytes()).hexdigest()
        key = f"{calendar.period} {calendar.zone_name} {start}" if calendar.period else content
        return cls(
            str(uuid.uuid5(uuid.NAMESPACE_URL, f"textcnn:{window.model} {key}")),
            calendar,
            start,
            window.model,
            window.versions or {version: (start, start)},
            window.rows,
            window.unmeasured,
            finding.drift,
            finding.verdict,
            [dataclasses.replace(cause, examples=[]) for cause in finding.causes],
            {name: signal.reading for name, signal in finding.signals.items()},
            finding.said.zh,
            window.stints,
            window.start is not None,
        )

    @property
    def first(self) -> float:
        return min(first for first, _ in self.versions.values())

    @property
    def last(self) -> float:
        return max(last for _, last in self.versions.values())

    @property
    def version(self) -> str:
        """The one that answered last."""
        return max(self.versions, key=lambda version: self.versions[version][1])

    @property
    def end(self) -> float:
        return self.calendar.end(self.start) if self.calendar.period else self.start

    def is_same_window(self, other: "Entry") -> bool:
        same_model = self.model == other.model or bool(self.versions.keys() & other.versions.keys())
        same_period = (self.calendar, self.start) == (other.calendar, other.start)
        return self.id == other.id or bool(self.calendar.period and same_period and same_model)

    def is_outweighed_by(self, stored: "Entry") -> bool:
        """Whether part of the log has expired, so that `stored` has more evidence."""
        fewer = self.rows - self.unmeasured < stored.rows - stored.unmeasured
        if stored.drift and not self.drift and (fewer or self.first > stored.first):
            return True
        if self.drift and not stored.drift and self.last > stored.last:
            return False  # Newer texts show an incident, which the stored ones must not hide.
        return fewer and (self.end <= time.time() or self.last <= stored.last)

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
        parts: dict[str, Any] = {
            "calendar": Calendar(**document["calendar"]),
            "versions": {name: tuple(span) for name, span in document["versions"].items()},
            "stints": {name: list(map(tuple, x)) for name, x in document.get("stints", {}).items()},
            "causes": [Cause(**cause) for cause in document["causes"]],
            "signals": {name: Reading(**x) for name, x in document["signals"].items()},
        }
        return cls(**(document | parts))

    @classmethod
    def from_released_snapshot(cls, name: str, snapshot: dict[str, Any]) -> "Entry":
        """textcnn 0.1.0 kept only Evidently's snapshot, which does not have the usual values."""
        start = dt.datetime.fromisoformat(snapshot["timestamp"]).replace(tzinfo=dt.UTC).timestamp()
        signals, rows = {}, 0
        for result in snapshot["metric_results"].values():
            stated, value = result["metric_value_location"]["metric"]["params"], result["value"]
            if "column" not in stated:
                rows = int(value)
                continue
            limits = {
                "Greater" in test["type"]: test["threshold"] for test in stated.get("tests") or ()
            }
            reading = Reading(value, value, limits.get(True), limits.get(False))
            signals[stated["column"]] = (
                dataclasses.replace(reading, usual=0) if reading.alarm else reading
            )
        kinds = [kind for kind in KINDS if signals.pop(f"{kind} alarm").value]
        period = next((tag for tag in snapshot["tags"] if tag in ("day", "week")), None)
        named = ", ".join(tag for tag in snapshot["tags"] if tag != period)
        model, verdict = snapshot["metadata"]["model"], snapshot["metadata"]["verdict"]
        causes = [Cause(kind, kind, f"Found: {named}.") for kind in kinds]
        return cls(
            name, Calendar(period), start, model, {model: (start, start)}, rows, 0, bool(kinds),
            verdict, causes, signals,
        )  # fmt: skip
