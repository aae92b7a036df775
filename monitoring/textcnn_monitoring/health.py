"""How a name is doing now, by its history alone."""

import itertools
import time
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from textcnn_monitoring.entries import Entry
from textcnn_monitoring.history import History
from textcnn_monitoring.versions import serving_in

RECENT_SECONDS = 2 * 86_400  # Only texts this recent can show that a name is healthy.


class State(StrEnum):
    """The worst first."""

    DRIFT = "drift"
    NOT_UPDATED = "not_updated"  # `drift` has not run lately
    NO_TRAFFIC = "no_traffic"  # it has, and the log has no recent text
    NO_VERDICT = "no_verdict"
    HEALTHY = "healthy"


@dataclass(frozen=True)
class Health:
    state: State
    present: Entry | None = None  # whose verdict stands for now
    since: float | None = None  # the start of the first period in a row with that verdict

    @classmethod
    def of(cls, history: History) -> "Health":
        if not (windows := history.windows):
            return cls(State.NO_VERDICT)
        present = speaking(windows)
        missed = [entry for entry in history.record.latest_labels if entry.drift]
        if missed and not present.drift:
            return cls(State.DRIFT, missed[0], missed[0].start)
        recently = time.time() - RECENT_SECONDS
        if present.drift:  # Silence does not clear an alarm.
            state = State.DRIFT
        elif windows[-1].last < recently:
            is_updated = (history.record.updated or 0) >= recently
            state = State.NO_TRAFFIC if is_updated else State.NOT_UPDATED
        else:
            state = State.NO_VERDICT if present.drift is None else State.HEALTHY
        return cls(state, present, _since(windows, present))


def speaking(windows: Sequence[Entry]) -> Entry:
    """Which window gives the verdict. `windows` are in the order of their newest rows.

    It is the worst of the newest period's, among those of the models that are serving. If they are
    all too small for a verdict, the period before speaks.
    """
    serving = serving_in([entry.versions for entry in windows])
    models = {entry.model for entry in windows if entry.versions.keys() & serving}
    own = [entry for entry in windows if entry.model in models]
    present = _worst([entry for entry in own if entry.start == own[-1].start])
    before = [entry for entry in own if entry.end == present.start and entry.drift is not None]
    is_small = present.drift is None and not present.unmeasured
    return _worst(before) if is_small and before and present.calendar.period else present


def _worst(windows: Sequence[Entry]) -> Entry:
    """Rows that could not be measured may hide drift, so they come before a healthy window."""
    return max(
        reversed(windows),
        key=lambda x: (x.drift is True, x.drift is None and x.unmeasured > 0, x.drift is False),
    )


def _since(windows: Sequence[Entry], present: Entry) -> float:
    earlier = [x for x in windows[: windows.index(present) + 1] if x.drift is not None]
    same = itertools.takewhile(lambda entry: entry.drift == present.drift, reversed(earlier))
    return min((entry.start for entry in same), default=present.start)
