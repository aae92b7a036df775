"""Where the marks of the dashboard's charts lie."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textcnn.text.damage import DAMAGE
from textcnn_monitoring.drift import CLASS_SIGNAL
from textcnn_monitoring.entries import RELATIVE_SIGNALS, Entry
from textcnn_monitoring.signals import Reading
from textcnn_monitoring.versions import Change

_TICKS = 4


class Slot(NamedTuple):
    """Where a window lies, in percent of a chart's width."""

    entry: Entry
    left: float
    width: float


class Mark(NamedTuple):
    """A window's reading and its normal range, in percent of a chart's height."""

    slot: Slot
    reading: Reading
    at: float
    low: float
    high: float


@dataclass(frozen=True)
class Chart:
    name: str  # wording.yaml has chart_NAME and hint_NAME
    has_band: bool
    top: float
    marks: list[Mark]


def _altered(entry: Entry) -> Reading | None:
    """The fault with the largest share above its usual one. Faults are zero on a healthy day."""
    faults = [
        x for name, x in entry.signals.items() if name in (*DAMAGE, "empty", *RELATIVE_SIGNALS)
    ]
    alarms = [reading.value - reading.usual for reading in faults if reading.alarm]
    return Reading(max(alarms, default=0), 0, None, 0) if faults else None


def _largest_shift(entry: Entry) -> Reading | None:
    classes = [x for name, x in entry.signals.items() if name.startswith(CLASS_SIGNAL)]
    if not classes:
        return None
    moved = max(classes, key=lambda reading: (reading.alarm, abs(reading.value - reading.usual)))
    limit = (moved.high if moved.value >= moved.usual else moved.low) or 0
    return Reading(abs(moved.value - moved.usual), 0, None, abs(limit - moved.usual))


def _accuracy(entry: Entry) -> Reading | None:
    """The signal counts copies once, so only its limit is taken."""
    tested = entry.signals.get("accuracy")
    if not entry.served or entry.served.accuracy is None:
        return tested
    return Reading(entry.served.accuracy, 0, tested.low if tested else None, None)


def _automated(entry: Entry) -> Reading | None:
    share = entry.served.accepted_share if entry.served and not entry.check else None
    return None if share is None else Reading(share, 0, None, None)


_CHARTS: dict[str, Callable[[Entry], Reading | None]] = {
    "accuracy": _accuracy,
    "automated": _automated,
    "altered": _altered,
    "unknown": lambda entry: entry.signals.get("oov_rate"),
    "pairs": lambda entry: entry.signals.get("unseen_bigram_rate"),
    "mix": _largest_shift,
    "confidence": lambda entry: entry.signals.get("confidence"),
}


@dataclass(frozen=True)
class Timeline:
    slots: list[Slot]
    changes: list[float]  # in percent of the width

    @classmethod
    def of(cls, entries: Sequence[Entry], changes: Sequence[Change]) -> "Timeline":
        begin = min(entry.start for entry in entries)
        span = max(entry.end for entry in entries) - begin
        has_periods = bool(entries[0].calendar.period)
        lines = [100 * (x.time - begin) / span for x in changes if has_periods and x.time >= begin]
        return cls(_slots(entries), lines)

    @property
    def most_rows(self) -> int:
        return max(1, *(slot.entry.rows for slot in self.slots))

    @property
    def ticks(self) -> list[Slot]:
        """The first slot of each quarter of the width."""
        return list({int(x.left * _TICKS / 100): x for x in reversed(self.slots)}.values())

    def charts(self) -> list[Chart]:
        charts = (_chart(name, read, self.slots) for name, read in _CHARTS.items())
        return [chart for chart in charts if chart.marks]


def _slots(entries: Sequence[Entry]) -> list[Slot]:
    """On a time axis, so that a gap in traffic shows. Models of one period share its place."""
    has_periods = bool(entries[0].calendar.period)
    starts = sorted({entry.start for entry in entries})
    begin = starts[0]
    span = max(entry.end for entry in entries) - starts[0]
    slots = []
    for at, start in enumerate(starts):
        sharing = sorted((x for x in entries if x.start == start), key=lambda entry: entry.first)
        left = (start - begin) / span if has_periods else at / len(starts)
        width = ((sharing[0].end - start) / span if has_periods else 1 / len(starts)) / len(sharing)
        slots += [Slot(x, 100 * (left + n * width), 100 * width) for n, x in enumerate(sharing)]
    return slots


def _chart(name: str, read: Callable[[Entry], Reading | None], slots: list[Slot]) -> Chart:
    readings = [(slot, reading) for slot in slots if (reading := read(slot.entry))]
    largest = max((max(x.value, x.high or 0) for _, x in readings), default=0)
    top = next((step for step in (0.05, 0.1, 0.2, 0.4, 0.6, 0.8) if largest < step), 1.0)

    def height(value: float) -> float:
        return 100 * min(max(value / top, 0), 1)

    marks = [
        Mark(
            slot, x, height(x.value), height(x.low or 0), height(top if x.high is None else x.high)
        )
        for slot, x in readings
    ]
    has_band = any(x.low or x.high for _, x in readings)
    return Chart(name, has_band, top, marks)
