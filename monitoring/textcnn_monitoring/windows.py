"""A window is the texts that one model answered in one period, and what was found in them."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from textcnn.evaluation.served import ServedFigures, Stratum
from textcnn_monitoring.advice import advice
from textcnn_monitoring.causes import CLASS_SIGNAL, Cause
from textcnn_monitoring.drift import FEWEST_ROWS
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.phrases import Phrase
from textcnn_monitoring.signals import Reading
from textcnn_monitoring.versions import UNKNOWN_VERSION
from textcnn_monitoring.wording import Bilingual, say

# Faults that are looked for in whichever script, opening or length is commonest. Healthy texts have
# a commonest one too, so only the part above the usual share says anything.
RELATIVE_SIGNALS = ("script", "template", "truncation")
_CLASSES_KEPT = 12
_UNMEASURED_SHARE = 0.01  # More rows than this could hide the smallest fault that we report.


def stable_id(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"textcnn:{name}"))


@dataclass(frozen=True)
class Window:
    id: str  # also that of its Evidently snapshot
    calendar: Calendar
    start: float  # of its period; without periods, the time of its newest row
    model: str  # the base version, which models share if only their thresholds differ
    versions: dict[str, list[float]]  # `AnswerTimes`
    rows: int
    unmeasured: int = 0  # rows that only another model measured, and whose text was not kept
    has_model: bool = True  # whether the model was at hand
    has_texts: bool = True
    is_content_tested: bool = True
    has_usual_values: bool = True  # Version 0.1 stored none.
    is_dated: bool = True  # If not, its times are those of the run.
    check: str | None = None  # the name of the file that was tested; None for served traffic
    causes: list[Cause] = field(default_factory=list)
    signals: dict[str, Reading] = field(default_factory=dict)
    phrases: list[Phrase] = field(default_factory=list)  # These quote texts, and are never saved.
    strata: list[Stratum] = field(default_factory=list)
    set_aside: dict[str, int] = field(default_factory=dict)  # labelled rows that do not measure
    served: ServedFigures | None = None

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
    def time(self) -> str | None:
        return self.calendar.moment(self.start).isoformat() if self.is_dated else None

    @property
    def text_causes(self) -> list[Cause]:
        return [cause for cause in self.causes if not cause.is_from_labels]

    @property
    def why_untested(self) -> Bilingual | None:
        """Why its texts cannot show that all is well, if they cannot."""
        if not self.has_model:
            return say("no_model", rows=self.rows, versions=", ".join(self.versions))
        if self.unmeasured > _UNMEASURED_SHARE * self.rows:
            return say("unmeasured", window=self)
        is_small = self.rows - self.unmeasured < FEWEST_ROWS
        return say("too_few", rows=self.rows, least=FEWEST_ROWS) if is_small else None

    @property
    def drift(self) -> bool | None:
        return True if self.causes else None if self.why_untested else False

    @property
    def said(self) -> Bilingual:
        if self.causes:
            return advice(self.causes, self.served, has_texts=self.has_texts)
        return self.why_untested or say("no_drift")

    def with_strata(self, strata: list[Stratum], set_aside: Mapping[str, int]) -> "Window":
        served = ServedFigures.of(strata) if strata else None
        return replace(self, strata=strata, served=served, set_aside=dict(set_aside))

    def kept_signals(self) -> dict[str, Reading]:
        """Of the classes, only the largest and those out of range."""
        classes = [name for name in self.signals if name.startswith(CLASS_SIGNAL)]
        small = set(sorted(classes, key=lambda name: -self.signals[name].usual)[_CLASSES_KEPT:])
        return {name: own for name, own in self.signals.items() if own.alarm or name not in small}


class Problem(NamedTuple):
    cause: Cause  # as it was last found
    window: Window  # in which it was
    since: float


def open_problems(windows: Sequence[Window]) -> list[Problem]:
    """Return what was found in the texts, unless a later period of that model was without it."""
    problems: dict[tuple[str, str], Problem] = {}  # by model and cause
    for window in sorted(windows, key=lambda own: (own.start, not own.text_causes, own.last)):
        for cause in window.text_causes:
            earlier = problems.get(key := (window.model, cause.name))
            problems[key] = Problem(cause, window, earlier.since if earlier else window.start)
        for key, problem in list(problems.items()):
            is_later = window.model == key[0] and window.start > problem.window.start
            is_tested = problem.cause.kind == "preprocessing" or window.is_content_tested
            if is_later and is_tested and not window.why_untested:
                del problems[key]
    return list(problems.values())
