"""Reading a run of windows: which one speaks for now, since when, and when the model changed."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from textcnn_monitoring.entries import Entry
from textcnn_monitoring.stints import Stint, joined

_TOGETHER_SECONDS = 600  # Models that answer this close to the end, side by side, are a canary.


class Change(NamedTuple):
    time: float
    before: str
    version: str


def headline(entries: Sequence[Entry]) -> Entry:
    """The window that speaks for the present. `entries` are in the order of their newest rows.

    It is the newest. Today's may be too small to be called healthy, and then the same model's
    window of the period before speaks. While a canary runs, drift in either model counts.
    """
    newest = entries[-1]
    beside = (x for x in entries if x.start == newest.start and _run_together(x, newest))
    if drifting := next((entry for entry in beside if entry.drift), None):
        return newest if newest.drift else drifting
    if newest.drift is None and not newest.unmeasured and newest.calendar.period:
        before = (x for x in entries if x.model == newest.model and x.end == newest.start)
        return next((entry for entry in before if entry.drift is not None), newest)
    return newest


def _run_together(entry: Entry, newest: Entry) -> bool:
    overlap = entry.last - max(entry.first, newest.first)
    return newest.last - entry.last < min(_TOGETHER_SECONDS, overlap / 10)


def same_since(entries: Sequence[Entry], present: Entry) -> Entry:
    """The earliest window from which every verdict has been that of `present`."""
    earlier = [x for x in entries[: entries.index(present) + 1] if x.drift is not None]
    same = list(itertools.takewhile(lambda entry: entry.drift == present.drift, reversed(earlier)))
    return same[-1] if same else present


def changes(entries: Sequence[Entry]) -> list[Change]:
    """Each time that another version began to answer, or was left answering alone."""
    runs = joined(
        Stint(*piece, version)
        for entry in entries
        for version, span in entry.versions.items()
        for piece in entry.stints.get(version, [span])
    )
    events, serving = list[Change](), ""
    for moment in sorted({time for run in runs for time in run[:2]}):
        live = [run for run in runs if run[0] <= moment and (moment < run[1] or moment == run[0])]
        if live and (version := max(live)[2]) != serving:
            events += [Change(moment, serving, version)] if serving else []
            serving = version
    return events
