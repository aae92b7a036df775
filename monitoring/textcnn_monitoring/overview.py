"""The dashboard's first page: the state now, a timeline, and a chart for each signal."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import NamedTuple

import jinja2

from textcnn.text.damage import DAMAGE
from textcnn_monitoring.drift import CLASS_SIGNAL
from textcnn_monitoring.entries import RELATIVE_SIGNALS, Entry
from textcnn_monitoring.history import History
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.signals import Reading
from textcnn_monitoring.status import Status, ranked_calendars
from textcnn_monitoring.timeline import changes

_MOST_WINDOWS, _TICKS = 180, 5
_STATES = {True: "drift", False: "healthy", None: "unknown"}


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
    title: str
    hint: str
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


_CHARTS: Sequence[tuple[str, str, Callable[[Entry], Reading | None]]] = (
    ("Altered texts", "Garbled, cut or wrapped beyond chance. Fix the caller.", _altered),
    ("Unknown tokens", "If this rises alone, label new data.", lambda x: x.signals.get("oov_rate")),
    (
        "Unseen pairs of tokens",
        "The first sign of a new topic.",
        lambda x: x.signals.get("unseen_bigram_rate"),
    ),
    ("Mix of classes", "How far the share of any class has moved.", _largest_shift),
    ("Confidence", "The mean probability of the label.", lambda x: x.signals.get("confidence")),
    ("Accuracy", "Of the rows that have labels.", lambda x: x.signals.get("accuracy")),
)


def render(histories: Sequence[History], history: History | None, calendar: Calendar | None) -> str:
    status = Status.of(history, calendar) if history else None
    common = {"histories": histories, "history": history, "status": status, "states": _STATES}
    if not (history and status):
        return _template().render(common)
    entries = status.entries[-_MOST_WINDOWS:]
    calendar, slots = status.newest.calendar, _slots(entries)
    events = []
    for change in changes(status.entries):
        holders = (
            x for x in slots if change.version in x.entry.versions and x.entry.last >= change.time
        )
        if change.time >= entries[0].start and (slot := min(holders, key=lambda x: x.entry.start)):
            events.append((slot.left, change))
    charts = [_chart(title, hint, read, slots) for title, hint, read in _CHARTS]
    return _template().render(
        common,
        calendar=calendar,
        calendars=ranked_calendars(history),
        slots=slots,
        events=events,
        most_rows=max(entry.rows for entry in entries),
        ticks=[slots[at] for at in sorted({len(slots) * n // _TICKS for n in range(_TICKS)})],
        charts=[chart for chart in charts if chart.marks],
        rows_now=sum(x.rows for x in entries if x.start == status.newest.start),
        day=lambda moment: f"{calendar.moment(moment):%Y-%m-%d}",
        minute=lambda moment: f"{calendar.moment(moment):%Y-%m-%d %H:%M}",
        days_old=int((time.time() - status.newest.last) // 86_400),
    )


def _slots(entries: Sequence[Entry]) -> list[Slot]:
    """On a time axis, so that a gap in traffic shows. Models of one period share its place."""
    has_periods = bool(entries[0].calendar.period)
    starts = sorted({entry.start for entry in entries})
    begin, span = starts[0], max(entry.end for entry in entries) - starts[0]
    slots = []
    for at, start in enumerate(starts):
        sharing = sorted((x for x in entries if x.start == start), key=lambda entry: entry.first)
        left = (start - begin) / span if has_periods else at / len(starts)
        width = ((sharing[0].end - start) / span if has_periods else 1 / len(starts)) / len(sharing)
        slots += [Slot(x, 100 * (left + n * width), 100 * width) for n, x in enumerate(sharing)]
    return slots


def _chart(
    title: str, hint: str, read: Callable[[Entry], Reading | None], slots: list[Slot]
) -> Chart:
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
    return Chart(title, hint, top, marks)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["n"] = "{:,}".format
    return environment.from_string(
        (resources.files(__package__) / "overview.html").read_text("utf-8")
    )
