"""How a service is doing now. The page, the JSON, the metrics and the messages all print this."""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from operator import attrgetter

from textcnn.evaluation.evidence import FEWEST_GROUPS
from textcnn.evaluation.served import ServedFigures
from textcnn_monitoring.advice import advice
from textcnn_monitoring.causes import Cause, signal_title
from textcnn_monitoring.drift import FEWEST_ROWS
from textcnn_monitoring.history import History
from textcnn_monitoring.true_labels import Quality
from textcnn_monitoring.windows import Window, open_problems
from textcnn_monitoring.wording import Bilingual, joined, say

RECENT_SECONDS = 2 * 86_400  # Only texts this recent can show that a service is healthy.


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
    said: Bilingual
    present: Window | None = None  # the window that says most about now
    versions: Sequence[str] = ()  # that are serving, one with a problem first
    causes: Sequence[Cause] = ()  # of every open problem
    qualities: dict[str, Quality] = field(default_factory=dict)  # of those versions
    since: float | None = None  # the start of the first period in a row in this state
    has_doubts: bool = False  # whether a target is not shown to be met

    @property
    def quality(self) -> Quality | None:
        return self.qualities.get(self.versions[0]) if self.versions else None

    @property
    def served(self) -> ServedFigures | None:
        return self.quality.served if self.quality else None

    @property
    def kinds(self) -> list[str]:
        return sorted({cause.kind for cause in self.causes})

    @classmethod
    def of(cls, history: History) -> "Health":
        windows, serving = history.windows, history.serving
        models = {window.model for window in windows if window.versions.keys() & serving}
        if not (own := [window for window in windows if window.model in models]):
            why = say("not_answered", version=serving[0]) if serving else say("about_no_verdict")
            return cls(State.NO_VERDICT, why, None, serving)
        stored = history.record.qualities
        qualities = {version: stored[version] for version in serving if version in stored}
        problems = open_problems(own)
        present = max(
            (x.window for x in problems), key=attrgetter("last"), default=None
        ) or _speaking(own)
        missing = [version for version in qualities if qualities[version].causes]
        versions = sorted(serving, key=lambda x: (x not in missing, x not in present.versions))
        causes = [problem.cause for problem in problems]
        causes += [cause for quality in qualities.values() for cause in quality.causes]
        doubts = [doubt for quality in qualities.values() for doubt in _doubts(quality)]
        recently = time.time() - RECENT_SECONDS
        if causes:  # Silence does not end a problem.
            served = qualities[versions[0]].served if missing else present.served
            state, said = State.DRIFT, advice(causes, served, has_texts=present.has_texts)
        elif windows[-1].last < recently:
            is_updated = (history.record.updated or 0) >= recently
            state = State.NO_TRAFFIC if is_updated else State.NOT_UPDATED
            said = joined(
                say(f"about_{state}"),
                say("last_verdict", verdict=present.why_untested or say("no_drift")),
            )
        elif own[-1].last < recently:
            state, said = State.NO_VERDICT, say("not_answered", version=serving[0])
        elif present.why_untested:
            state, said = State.NO_VERDICT, present.why_untested
        else:
            state, said = State.HEALTHY, say("no_drift" if doubts else "nothing_to_do")
        onsets = [x.since for x in problems] + [qualities[version].since for version in missing]
        clean = itertools.takewhile(lambda window: not window.causes, reversed(windows))
        since = min(onsets or [window.start for window in clean], default=present.start)
        verdict = joined(said, *dict.fromkeys(doubts))
        return cls(state, verdict, present, versions, causes, qualities, since, bool(doubts))

    @classmethod
    def of_file(cls, windows: Sequence[Window], qualities: dict[str, Quality]) -> "Health":
        """A file has drifted if any of its windows has."""
        if not windows:
            return cls(State.NO_VERDICT, say("too_few", rows=0, least=FEWEST_ROWS))
        if not (drifted := [window for window in windows if window.causes]):
            present = _speaking(windows)
            state = State.NO_VERDICT if present.why_untested else State.HEALTHY
            return cls(state, present.said, present, [present.version], (), qualities)
        present = drifted[-1]
        causes = list({cause.name: cause for own in drifted for cause in own.causes}.values())
        said = advice(causes, present.served, has_texts=present.has_texts)
        if len(windows) > 1:
            said = joined(said, say("windows_drifted", drifted=len(drifted), all=len(windows)))
        return cls(State.DRIFT, said, present, [present.version], causes, qualities)


def _doubts(quality: Quality) -> Iterator[Bilingual]:
    """Say which targets are neither clearly missed, nor met by the labels so far."""
    if quality.targets is None:
        yield say("targets_unknown")
    for signal, target in (quality.targets or {}).items():
        if not (reading := quality.signals.get(signal)):
            yield say("not_measured", title=signal_title(signal), target=target)
        elif reading.value < target and not reading.alarm:
            yield say("perhaps_missed", title=signal_title(signal), share=reading)
        elif quality.served.labelled < FEWEST_GROUPS and not reading.alarm:
            yield say("too_few_labels", title=signal_title(signal), rows=quality.served.labelled)


def _speaking(windows: Sequence[Window]) -> Window:
    """Return the newest period's window or, if that is merely small, the one before it."""
    newest = [window for window in windows if window.start == windows[-1].start]
    # Rows that could not be measured may hide drift, so they come before a healthy window.
    present = max(
        reversed(newest), key=lambda x: (bool(x.why_untested and x.unmeasured), not x.why_untested)
    )
    before = [
        window for window in windows if window.end == present.start and not window.why_untested
    ]
    return before[-1] if before and present.why_untested and not present.unmeasured else present
