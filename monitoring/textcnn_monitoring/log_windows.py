"""Cutting a traffic log into windows, so that each answer is in exactly one.

A saved window is brought up to date for as long as the log holds all of its rows. Once some have
expired it takes in only labels, and later rows of its period make a window of their own.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from textcnn.artifact.sections import TEXT_FEATURES
from textcnn.base.threads import mapped
from textcnn.evaluation.served import STRATUM_COLUMNS, Grader, Stratum
from textcnn.labels.class_map import ClassMap
from textcnn.traffic.parquet_cache import THREADS
from textcnn.traffic.table import TrafficTable
from textcnn_monitoring.drift import diagnose
from textcnn_monitoring.models import Models
from textcnn_monitoring.periods import Calendar, note_on_future
from textcnn_monitoring.samples import SAMPLE_ROWS, Sample
from textcnn_monitoring.windows import Window, stable_id

# A server measures with the model that answers. The collector may have had another one, and may
# have missed the answer.
_MODELLED = """
CREATE OR REPLACE TEMP VIEW {name} AS
SELECT *, coalesce(if(is_collected, base::TEXT, NULL), measured_by) AS model
FROM {source} LEFT JOIN bases ON version = answerer::TEXT
"""
_IN_WINDOWS = "ON (start, model) = (of_period, of_model::TEXT) AND time BETWEEN first AND last"
_COUNTS = f"""
SELECT start, model, name, list((version, first, last) ORDER BY first), sum(rows), sum(unmeasured)
FROM (
    SELECT start, model, name, coalesce(version, '') AS version, min(time) AS first,
        max(time) AS last, count(*) AS rows,
        count(*) FILTER (measured_by != model AND NOT has_text) AS unmeasured
    FROM placed LEFT JOIN windows {_IN_WINDOWS} WHERE time < $1 AND time >= $2 GROUP BY ALL
) GROUP BY ALL ORDER BY min(first)
"""
_STRATA = f"""
SELECT name, {STRATUM_COLUMNS} FROM placed JOIN windows {_IN_WINDOWS} WHERE is_answered GROUP BY ALL
"""
# The answers next to another version's. Eight at each end of an hour are enough to show a canary.
_SWITCHES = """
SELECT version, time FROM (
    SELECT DISTINCT version, time FROM answers WHERE version IS NOT NULL AND time >= $1
    WINDOW by_time AS (ORDER BY time, version)
    QUALIFY version != lag(version) OVER by_time OR version != lead(version) OVER by_time)
WINDOW hour AS (PARTITION BY version, floor(time / 3600))
QUALIFY row_number() OVER (hour ORDER BY time) <= 8
    OR row_number() OVER (hour ORDER BY time DESC) <= 8
"""
_SAMPLE = f"""
SELECT measured_by = model AS is_measured, coalesce(text, '') AS text,
    coalesce(COLUMNS({list(TEXT_FEATURES.names or ())}), 0)
FROM modelled WHERE model = $1 AND time BETWEEN $2 AND $3 AND (is_measured OR has_text)
ORDER BY answer LIMIT $4
"""


class LogWindows:
    def __init__(
        self, table: TrafficTable, models: Models, calendar: Calendar, class_map: ClassMap
    ) -> None:
        self._table, self._models, self._calendar = table, models, calendar
        self.expired: set[str] = set()  # saved windows that have lost some rows
        self._tested: set[str] = set()
        query = "SELECT DISTINCT version FROM answers WHERE version IS NOT NULL ORDER BY ALL"
        versions = [version for (version,) in table.rows(query)]
        bases = list(map(models.base_of, versions))
        table.put("bases", answerer=np.array(versions, object), base=np.array(bases, object))
        table.cut(calendar.start if calendar.period else lambda _: 0)
        table.rows(_MODELLED.format(name="modelled", source="answers"))
        table.rows(_MODELLED.format(name="placed", source="dated"))
        known = {version: model for version in versions if (model := models.find(version))}
        classes = {} if len(known) == len(versions) else table.classes()
        classes |= {version: model.sections.labels for version, model in known.items()}
        self._grader = Grader(classes, class_map)
        targets = (model.sections.policy.targets for model in known.values())
        self._recalled = {label for own in targets for label in own.recall}

    def read(self, saved: Sequence[Window], since: float, notes: list[str]) -> list[Window]:
        """Return the windows that the log has rows of. Only texts that are new are tested again."""
        before = {window.id: window for window in saved}
        counted = self._counted(saved, since, notes)
        windows = {own.id: own for own in counted if own.last >= since or own.id in before}
        for window in filter(lambda own: own.id in windows, saved):
            if window.strata and window.rows == windows[window.id].rows and not window.unmeasured:
                windows[window.id] = window
        changed = [window for window in windows.values() if window is not before.get(window.id)]
        windows |= self.tested(self._with_switches(changed))
        self._put([*windows.values()], [window.first for window in windows.values()])
        rows = defaultdict[str, list[Any]](list)
        for name, *row in self._table.rows(_STRATA):
            rows[name].append(row)
        for name, window in windows.items():
            strata = self._grader.strata(rows[name], self._recalled)
            strata = max(
                strata, before.get(name, window).strata, key=_label_count
            )  # if some are lost
            windows[name] = window.with_strata(strata, {"picked": sum(x.excluded for x in strata)})
        return [*windows.values()]

    def _with_switches(self, windows: list[Window]) -> list[Window]:
        if len({version for window in windows for version in window.versions}) > 1:
            switches = self._table.rows(_SWITCHES, min(window.first for window in windows))
            for version, times in (own for window in windows for own in window.versions.items()):
                own = {at for name, at in switches if name == version and times[0] < at < times[-1]}
                times[:] = sorted(own.union(times))
        return windows

    def tested(self, windows: Sequence[Window]) -> dict[str, Window]:
        """Test the texts of those windows that this run has not tested yet, and return them."""
        windows = [window for window in windows if window.id not in self._tested | self.expired]
        self._tested.update(window.id for window in windows)

        def test(drawn: tuple[Window, dict[str, Any]]) -> Window:
            window, columns = drawn
            if not (classifier := self._models.find(window.model)):
                return replace(window, has_model=False, unmeasured=window.rows)
            features = np.zeros(len(columns["text"]), TEXT_FEATURES)
            for name in TEXT_FEATURES.names or ():
                features[name] = columns[name]
            if (raw := ~columns["is_measured"]).any():
                features[raw] = Sample.of(classifier, list(columns["text"][raw])).features
            finding = diagnose(classifier, Sample(features, list(columns["text"])))
            return replace(window, has_texts=any(columns["text"]), **finding._asdict())

        samples = (
            (own, self._table.columns(_SAMPLE, own.model, own.first, own.last, SAMPLE_ROWS))
            for own in windows
        )
        return {window.id: window for window in mapped(test, samples, THREADS)}

    def _counted(self, saved: Sequence[Window], since: float, notes: list[str]) -> list[Window]:
        """Return the windows with their rows and times, and nothing else yet."""
        calendar, tomorrow = self._calendar, self._calendar.tomorrow()
        saved = [replace(window, model=self._models.base_of(window.model)) for window in saved]
        ends = defaultdict[tuple[float, str], float](lambda: -np.inf)  # by period and model
        firsts = []
        for window in saved:  # Each has the rows up to its last, that no earlier one has.
            firsts.append(np.nextafter(ends[window.start, window.model], np.inf))
            ends[window.start, window.model] = window.last
        self._put(saved, firsts)
        ((future,),) = self._table.rows("SELECT count(*) FROM answers WHERE time >= $1", tomorrow)
        notes += note_on_future(future)
        by_id = {window.id: window for window in saved}
        windows: dict[tuple[float, str, float], Window] = {}  # by period, model and saved end
        counts = self._table.rows(_COUNTS, tomorrow, -np.inf if calendar.period else since)
        for start, model, name, spans, rows, unmeasured in counts:
            times = {version: sorted(set(span)) for version, *span in spans}
            first, last = min(map(min, times.values())), max(map(max, times.values()))
            own_id = stable_id(f"{model} {calendar} {first}")
            start = start if calendar.period else last
            window = Window(own_id, calendar, start, model, times, rows, unmeasured)
            if not name:  # These later rows join the period's last window, if that is whole.
                key = start, model, ends[start, model]
                windows[key] = _joined(windows[key], window) if key in windows else window
            elif rows >= (old := by_id[name]).rows:
                windows[start, model, old.last] = _joined(
                    replace(old, rows=0, unmeasured=0), window
                )
            elif old.strata:
                self.expired.add(name)
                windows[start, model, -old.last] = old  # No later row finds it under this key.
        return [*windows.values()]

    def _put(self, windows: Sequence[Window], firsts: Sequence[float]) -> None:
        self._table.put(
            "windows",
            name=np.array([own.id for own in windows], object),
            of_period=np.array([own.start if own.calendar.period else 0 for own in windows], float),
            of_model=np.array([own.model for own in windows], object),
            first=np.array(firsts, float),
            last=np.array([own.last for own in windows], float),
        )


def _joined(first: Window, second: Window) -> Window:
    versions = {
        version: sorted({*first.versions.get(version, ()), *second.versions.get(version, ())})
        for version in first.versions | second.versions
    }
    rows, unmeasured = first.rows + second.rows, first.unmeasured + second.unmeasured
    return Window(first.id, first.calendar, first.start, first.model, versions, rows, unmeasured)


def _label_count(strata: Sequence[Stratum]) -> int:
    return sum(stratum.labelled + stratum.excluded for stratum in strata)
