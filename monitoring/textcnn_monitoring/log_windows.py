"""Cutting a traffic log into windows, so that each answer is in exactly one.

A saved window is judged again for as long as the log holds all of its rows. Once some have expired
it stays as it is, and later rows of its period make a window of their own.
"""

import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

from textcnn.base.sampling import Reservoir
from textcnn.evaluation.served import Tally, groups_of, under_names_of
from textcnn.labels.class_map import ClassMap
from textcnn.labels.policy import Targets
from textcnn.traffic.feedback import Feedback, LabelledRecord
from textcnn.traffic.record import Record
from textcnn_monitoring.entries import Entry
from textcnn_monitoring.models import Models
from textcnn_monitoring.periods import Calendar, note_on_future
from textcnn_monitoring.versions import UNKNOWN_VERSION, AnswerTimes, VersionTally, thinned
from textcnn_monitoring.windows import (
    FEATURE_NAMES,
    SAMPLE_ROWS,
    Row,
    Window,
    measured,
    with_served,
)

_LATEST_LABELS = 100  # groups


class _Rows:
    """A window while it is being read."""

    def __init__(self) -> None:
        self.count = 0
        self.sample = Reservoir[Row](SAMPLE_ROWS)
        self.tally = Tally()
        self.spans: dict[str, tuple[float, float]] = {}  # by version

    def add(self, logged: LabelledRecord, version: str, model: str) -> None:
        record = logged.record
        self.count += 1
        self.tally.add(logged)
        if record.measured_by == model:
            self.sample.add(
                Row(record.text, tuple(map(record.features.__getitem__, FEATURE_NAMES)))
            )
        elif record.text is not None:
            self.sample.add(Row(record.text))
        first, last = self.spans.get(version, (record.time, record.time))
        self.spans[version] = min(first, record.time), max(last, record.time)


class _Period:
    """One model's rows in one period, sorted by the saved windows that they belong to."""

    def __init__(self, saved: Sequence[Entry]) -> None:
        self._saved = saved  # the oldest first
        self._ends = [entry.last for entry in saved]
        self._parts = [_Rows() for _ in saved]
        self._later = _Rows()

    def add(self, logged: LabelledRecord, version: str, model: str) -> None:
        place = bisect.bisect_left(self._ends, logged.record.time)
        if place == len(self._saved):
            self._later.add(logged, version, model)
        if self._parts:  # The last saved window may yet grow by the later rows.
            self._parts[min(place, len(self._parts) - 1)].add(logged, version, model)

    def windows(self) -> Iterator[tuple[_Rows, Entry | None]]:
        """Each with the saved window that it replaces."""
        later = self._later.count
        for saved, rows in zip(self._saved, self._parts, strict=True):
            grown = later if saved is self._saved[-1] else 0
            if rows.count - grown >= saved.rows:
                yield rows, saved
                later -= grown
        if later:
            yield self._later, None


class LogReading:
    """One pass over a log and its feedback."""

    def __init__(
        self,
        models: Models,
        calendar: Calendar,
        saved: Iterable[Entry] = (),
        class_map: ClassMap | None = None,
    ) -> None:
        self._models = models
        self._calendar = calendar
        self._class_map = class_map
        self._saved = defaultdict[tuple[float, str], list[Entry]](list)
        for entry in saved:
            self._saved[entry.start, models.base_of(entry.model)].append(entry)
        self._periods: dict[tuple[float, str], _Period] = {}
        self._answers = VersionTally()
        self._tallies = defaultdict[tuple[str, float], Tally](Tally)  # by version and period

    def read(self, log: Path, last_days: float | None, notes: list[str]) -> "LogReading":
        calendar = self._calendar
        since = calendar.since(last_days)
        tomorrow = calendar.tomorrow()
        start = end = 0.0
        future = 0
        for logged in Feedback(log).joined(notes):
            record = logged.record
            if record.time >= tomorrow:
                future += 1
                continue
            if calendar.period and not start <= record.time < end:
                start = calendar.start(record.time)
                end = calendar.end(start)
            self._tallies[record.model or UNKNOWN_VERSION, start].add(logged)
            if record.time >= since:
                self._add(logged, start)
        notes += note_on_future(future)
        return self

    def _add(self, logged: LabelledRecord, start: float) -> None:
        record = logged.record
        model = self._model_of(record)
        if (start, model) not in self._periods:
            self._periods[start, model] = _Period(self._saved[start, model])
        self._periods[start, model].add(logged, record.model or UNKNOWN_VERSION, model)
        if record.model:
            self._answers.add(record.time, record.model)

    def _model_of(self, record: Record) -> str:
        # A server measures with the model that answers. The collector may have had another one,
        # and may have missed the answer.
        if record.event is None or record.model is None:
            return record.measured_by
        return self._models.base_of(record.model)

    def windows(self) -> Iterator[tuple[Window, Entry | None]]:
        """Each with the saved window that it replaces, the oldest period first."""
        switches = self._answers.at_switches()
        for start, model in sorted(self._periods):
            for rows, saved in self._periods.pop((start, model)).windows():
                versions = _answer_times(rows, [switches, saved.versions if saved else {}])
                newest = max(times[-1] for times in versions.values())
                classifier = self._models.find(model)
                window = measured(classifier, rows.sample.items) if classifier else Window()
                window = replace(
                    window,
                    rows=rows.count,
                    model=model,
                    start=start if self._calendar.period else newest,
                    versions=versions,
                    unmeasured=rows.count - (rows.sample.offered if classifier else 0),
                )
                yield self._with_labels(window, rows.tally), saved

    def latest_labels(self, version: str) -> Window | None:
        """A version's newest periods that have labels, as many as it takes to have enough.

        Labels come days after their texts, so the newest window alone would seldom have any.
        """
        starts = [
            start
            for (its_version, start), tally in self._tallies.items()
            if its_version == version and tally.graded
        ]
        pooled = Tally()
        taken = []
        for start in sorted(starts, reverse=True):
            pooled += self._tallies[version, start]
            taken.append(start)
            sample = list(compress(pooled.graded, ~pooled.picked()))
            if len(set(groups_of(sample))) >= _LATEST_LABELS:
                break
        if not taken:
            return None
        model = self._models.base_of(version)
        versions = {version: sorted(taken)}
        window = Window(rows=pooled.texts, model=model, start=taken[-1], versions=versions)
        return self._with_labels(window, pooled)

    def _with_labels(self, window: Window, tally: Tally) -> Window:
        model = self._models.find(window.model)
        if self._class_map and model:
            tally = under_names_of(model.labels, tally, self._class_map)
        promises: dict[str, Targets] = {}
        for version in window.versions:
            if (found := self._models.find(version)) and found.version == version:
                promises[version] = found.sections.policy.targets
        return with_served(replace(window, promises=promises), model, tally)


def _answer_times(rows: _Rows, known: Sequence[AnswerTimes]) -> AnswerTimes:
    return {
        version: thinned(
            [
                first,
                last,
                *(x for times in known for x in times.get(version, ()) if first < x < last),
            ]
        )
        for version, (first, last) in rows.spans.items()
    }
