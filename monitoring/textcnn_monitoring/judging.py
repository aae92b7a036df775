"""Giving windows their verdicts, and putting them in a name's history or among its checks."""

import dataclasses
import time
from collections import deque
from pathlib import Path

from textcnn.data.source import Source
from textcnn.labels.class_map import ClassMap
from textcnn_monitoring.drift import Finding, diagnose
from textcnn_monitoring.entries import Entry
from textcnn_monitoring.file_windows import file_windows
from textcnn_monitoring.health import Health, speaking
from textcnn_monitoring.history import History
from textcnn_monitoring.log_windows import LogReading
from textcnn_monitoring.models import Models
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.snapshots import write_snapshot
from textcnn_monitoring.summary import DriftSummary, JudgedWindow
from textcnn_monitoring.versions import changes_in, serving_in
from textcnn_monitoring.windows import Window

_RECENT_FINDINGS = 8  # The one that speaks is among the last few, and each holds a sample of texts.


class Judge:
    """Unless `saves`, the history changes only in memory."""

    def __init__(
        self, models: Models, history: History, class_map: ClassMap, *, saves: bool
    ) -> None:
        self._models = models.and_those_of(history.find_model)
        self._history = history
        self._class_map = class_map
        self._saves = saves
        self._judged: dict[str, JudgedWindow] = {}  # by id
        self._recent = deque[tuple[str, Finding]](maxlen=_RECENT_FINDINGS)

    def follow(
        self, log: Path, calendar: Calendar, last_days: float | None, notes: list[str]
    ) -> DriftSummary:
        """Bring the history up to date with its log."""
        history = self._history
        history.record = dataclasses.replace(history.record, calendar=calendar)
        reading = LogReading(self._models, calendar, history.windows, self._class_map)
        reading.read(log, last_days, notes)
        for window, replaced in reading.windows():
            self._add(window, calendar, None, replaced)
        times = [entry.versions for entry in history.windows]
        labelled = filter(None, map(reading.latest_labels, serving_in(times) if times else ()))
        history.record = dataclasses.replace(
            history.record,
            updated=time.time(),
            latest_labels=[
                self._judge(window, Calendar(None, calendar.zone_name))[0] for window in labelled
            ],
        )
        health = Health.of(history)
        since = calendar.since(last_days)
        windows = [self._as_judged(entry) for entry in history.windows if entry.start >= since]
        newest = self._as_judged(health.present) if windows and health.present else self._nothing()
        changes = [change for change in changes_in(times) if change.time >= since]
        return DriftSummary(history.name, newest, windows, changes, health.state)

    def check_file(
        self, source: Source, calendar: Calendar, last_days: float | None, notes: list[str]
    ) -> DriftSummary:
        windows = file_windows(self._models.main, source, calendar, last_days, notes)
        return self._check([self._add(window, calendar, source.name) for window in windows])

    def check_log(
        self, log: Path, calendar: Calendar, last_days: float | None, notes: list[str]
    ) -> DriftSummary:
        reading = LogReading(self._models, calendar, (), self._class_map)
        windows = reading.read(log, last_days, notes).windows()
        return self._check([self._add(window, calendar, str(log)) for window, _ in windows])

    def finding_for(self, entry: Entry) -> Finding | None:
        """With its rows, if they are still at hand."""
        return dict(self._recent).get(entry.id)

    def _check(self, entries: list[Entry]) -> DriftSummary:
        entries.sort(key=lambda entry: entry.last)
        newest = self._as_judged(speaking(entries)) if entries else self._nothing()
        changes = changes_in(entry.versions for entry in entries)
        return DriftSummary(
            self._history.name, newest, list(map(self._as_judged, entries)), changes
        )

    def _judge(
        self, window: Window, calendar: Calendar, check: str | None = None
    ) -> tuple[Entry, Finding]:
        finding = diagnose(self._models.find(window.model), window)
        return Entry.of(finding, calendar, self._models.main.version, check), finding

    def _add(
        self, window: Window, calendar: Calendar, check: str | None, replaced: Entry | None = None
    ) -> Entry:
        entry, finding = self._judge(window, calendar, check)
        if replaced:
            entry = dataclasses.replace(entry, id=replaced.id)
        if self._saves:
            self._save(entry, finding)
        self._history.entries[entry.id] = entry
        self._judged[entry.id] = JudgedWindow.of(entry, finding)
        self._recent.append((entry.id, finding))
        return entry

    def _save(self, entry: Entry, finding: Finding) -> None:
        """Evidently takes most of a run's time, so a window that has not changed is left alone."""
        history = self._history
        for version in (entry.model, *entry.versions):
            if classifier := self._models.find(version):
                history.keep_model(classifier)
        stored = history.entries.get(entry.id)
        lacks_snapshot = entry.drift is not None and not history.snapshot(entry)
        if not stored or lacks_snapshot or stored.to_json() != entry.to_json():
            history.save_entry(entry)
            write_snapshot(history.snapshot_path(entry), entry, finding)

    def _as_judged(self, entry: Entry) -> JudgedWindow:
        is_saved = entry.id in self._history.entries
        return self._judged.get(entry.id) or JudgedWindow(entry, entry.causes, is_kept=is_saved)

    def _nothing(self) -> JudgedWindow:
        return JudgedWindow.of(*self._judge(Window.of(self._models.main, []), Calendar()))
