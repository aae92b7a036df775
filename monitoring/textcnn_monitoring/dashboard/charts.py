"""Where the marks of the dashboard's charts lie."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from textcnn.text.damage import DAMAGE
from textcnn_monitoring.causes import CLASS_SIGNAL
from textcnn_monitoring.signals import Reading
from textcnn_monitoring.versions import Change
from textcnn_monitoring.windows import RELATIVE_SIGNALS, Window

_TICKS = 4


class Slot(NamedTuple):
    """Where a window lies, in percent of a chart's width."""

    window: Window
    left: float
    width: float


class Mark(NamedTuple):
    """A window's reading and its normal range, in percent of a chart's height."""

    slot: Slot
    reading: Reading
    at: float
    low: float
    high: float
    usual: float


@dataclass(frozen=True)
class Chart:
    name: str  # wording.yaml has chart_NAME and hint_NAME
    has_band: bool
    bottom: float
    top: float
    marks: list[Mark]


def _altered(window: Window) -> Reading | None:
    """The fault with the largest share above its usual one. Faults are zero on a healthy day."""
    faults = [
        x for name, x in window.signals.items() if name in (*DAMAGE, "empty", *RELATIVE_SIGNALS)
    ]
    alarms = [reading.value - reading.usual for reading in faults if reading.alarm]
    return Reading(max(alarms, default=0), 0, None, 0) if faults else None


def _largest_shift(window: Window) -> Reading | None:
    classes = [x for name, x in window.signals.items() if name.startswith(CLASS_SIGNAL)]
    if not classes:
        return None
    moved = max(classes, key=lambda reading: (reading.alarm, abs(reading.value - reading.usual)))
    limit = (moved.high if moved.value >= moved.usual else moved.low) or 0
    return Reading(abs(moved.value - moved.usual), 0, None, abs(limit - moved.usual))


def _share_right(name: str, window: Window) -> Reading | None:
    """Return the window's accuracy or precision, with the limit that it missed, or its target."""
    share = getattr(window.served, name, None)
    tested = window.signals.get(name)
    if share is None:
        return tested
    return replace(tested, value=share) if tested else Reading(share, 0, None, None)


def _automated(window: Window) -> Reading | None:
    share = window.served.accepted_share if window.served and not window.check else None
    return None if share is None else Reading(share, 0, None, None)


_CHARTS: dict[str, Callable[[Window], Reading | None]] = {
    "precision": partial(_share_right, "precision"),
    "accuracy": partial(_share_right, "accuracy"),
    "automated": _automated,
    "altered": _altered,
    "unknown": lambda window: window.signals.get("oov_rate"),
    "pairs": lambda window: window.signals.get("unseen_bigram_rate"),
    "mix": _largest_shift,
    "confidence": lambda window: window.signals.get("confidence"),
}


@dataclass(frozen=True)
class Timeline:
    slots: list[Slot]
    changes: list[float]  # in percent of the width

    @classmethod
    def of(cls, windows: Sequence[Window], changes: Sequence[Change]) -> "Timeline":
        begin = min(window.start for window in windows)
        span = max(window.end for window in windows) - begin
        has_periods = bool(windows[0].calendar.period)
        lines = [
            100 * (x.time - begin) / span
            for x in changes
            if has_periods and 0 <= x.time - begin <= span
        ]
        return cls(_slots(windows), lines)

    @property
    def most_rows(self) -> int:
        return max(1, *(slot.window.rows for slot in self.slots))

    @property
    def ticks(self) -> list[Slot]:
        """The first slot of each quarter of the width."""
        return list({int(x.left * _TICKS / 100): x for x in reversed(self.slots)}.values())

    def charts(self) -> list[Chart]:
        charts = (_chart(name, read, self.slots) for name, read in _CHARTS.items())
        return [chart for chart in charts if chart.marks]


def _slots(windows: Sequence[Window]) -> list[Slot]:
    """On a time axis, so that a gap in traffic shows. Models of one period share its place."""
    has_periods = bool(windows[0].calendar.period)
    starts = sorted({window.start for window in windows})
    begin = starts[0]
    span = max(window.end for window in windows) - starts[0]
    slots = []
    for at, start in enumerate(starts):
        sharing = sorted((x for x in windows if x.start == start), key=lambda window: window.first)
        left = (start - begin) / span if has_periods else at / len(starts)
        width = ((sharing[0].end - start) / span if has_periods else 1 / len(starts)) / len(sharing)
        slots += [Slot(x, 100 * (left + n * width), 100 * width) for n, x in enumerate(sharing)]
    return slots


def _chart(name: str, read: Callable[[Window], Reading | None], slots: list[Slot]) -> Chart:
    readings = [(slot, reading) for slot in slots if (reading := read(slot.window))]
    largest = max((max(x.value, x.high or 0) for _, x in readings), default=0)
    top = next((step for step in (0.05, 0.1, 0.2, 0.4, 0.6, 0.8) if largest < step), 1.0)

    bottom = 0.0
    if is_share_right := name in ("precision", "accuracy"):  # A few points matter here.
        least = min((min(x.value, x.usual or 1) for _, x in readings), default=0)
        bottom, top = max(math.floor(10 * least - 0.2) / 10, 0), 1.0

    def height(value: float) -> float:
        return 100 * min(max((value - bottom) / (top - bottom), 0), 1)

    marks = [
        Mark(
            slot, x, *map(height, (x.value, x.low or 0, top if x.high is None else x.high, x.usual))
        )
        for slot, x in readings
    ]
    has_band = not is_share_right and any(x.low or x.high for _, x in readings)
    return Chart(name, has_band, bottom, top, marks)
