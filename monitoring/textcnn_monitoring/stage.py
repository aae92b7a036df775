"""A whole drift run, as the command, the DVC stage and the KFP component do it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from textcnn.base.model_names import DEFAULT_NAME
from textcnn.data.side_tables.class_map import read_class_map
from textcnn.data.source import Source
from textcnn.errors import SettingsError
from textcnn.inference.classifier import Classifier
from textcnn.settings import DriftSettings, Settings
from textcnn.text.scripts import SCRIPTS
from textcnn.traffic.folders import class_map_of, folder_of, is_log
from textcnn.traffic.table import TrafficTable
from textcnn_monitoring.file_windows import file_windows
from textcnn_monitoring.health import Health
from textcnn_monitoring.history import History, labels_mark
from textcnn_monitoring.log_windows import LogWindows
from textcnn_monitoring.models import Models
from textcnn_monitoring.notifying import Notifier
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.report import write_report
from textcnn_monitoring.snapshots import write_project, write_snapshot
from textcnn_monitoring.summary import DriftSummary
from textcnn_monitoring.true_labels import judge_labels
from textcnn_monitoring.windows import Window, open_problems, stable_id
from textcnn_monitoring.workspace import name_for_file, name_for_log, path_from


@dataclass(frozen=True)
class Outputs:
    report: Path | None = None
    workspace: Path | None = None
    name: str | None = None  # by default, the one that the log was served under
    save: bool = True  # False only reads the workspace, for its models and its past windows
    language: str = "auto"  # of the report and of messages
    notify: Sequence[str] = ()  # Apprise's URLs
    new_calendar: bool = False  # whether the history takes on the calendar that is asked for


def run_drift(
    models: Models, source: Source, settings: DriftSettings, outputs: Outputs, notes: list[str]
) -> DriftSummary:
    """A log's folder brings its service's history up to date. Anything else is a file test."""
    notifier = Notifier(outputs.notify) if outputs.notify else None
    path = folder_of(source.path, outputs.name) if outputs.name else source.path
    is_served = path.is_dir() and (is_log(path) or not any(path.iterdir()))
    saves = bool(outputs.workspace and outputs.save)
    language = _language(outputs.language, models.main)
    with _opened(outputs, path if is_served else None, models.main, notes) as history:
        run = _Run(models, replace(source, path=path), history, settings.last_days, notes, saves)
        own = history.record.calendar if history.windows and not outputs.new_calendar else None
        usual = history.record.calendar.period if history.record.calendar else "day"
        asked = history.calendar_for(
            settings.by or (usual if is_served else None), settings.timezone
        )
        summary = run.follow(own or asked) if is_served else run.test(asked)
        if is_served and own not in (None, asked):
            notes.append(
                f"The history is kept {own}, so these windows are listed apart, as a file test. To "
                f"keep it {asked} from now on, give --new-calendar."
            )
            summary = replace(summary, windows=run.test(asked).windows)
        if saves:
            history.keep_model(models.main)
            history.save_record()
            write_project(history)
        if notifier and saves and is_served:
            summary = replace(summary, undelivered=notifier.tell(history, summary.health, language))
        elif notifier:
            notes.append("Nobody is notified, since this run changes no history.")
    notes[:] = dict.fromkeys(notes)
    if outputs.report:
        write_report(outputs.report, summary, language)
    return summary


@dataclass
class _Run:
    """Unless `saves`, the history changes only in memory."""

    models: Models
    source: Source
    history: History
    last_days: float | None
    notes: list[str]
    saves: bool

    def __post_init__(self) -> None:
        self.models = self.models.and_those_of(self.history.find_model)

    def follow(self, calendar: Calendar) -> DriftSummary:
        """Bring the history up to date with its log."""
        history = self.history
        known = history.record.rollback  # for a run that is given the model, and not its registry
        rollback = self.models.rollback or (
            known if known and self.models.main.version in known else None
        )
        history.record = replace(history.record, calendar=calendar, rollback=rollback)
        labels_read = labels_mark(self.source.path)
        log = self._log(calendar)
        since = calendar.since(self.last_days)
        logged = {window.id: window for window in log.read(history.windows, since, self.notes)}
        before = dict(history.by_id)
        history.by_id |= logged
        # The history quotes no text, so a window that will be shown is read again for its examples.
        health = Health.of(history)
        quoted = [x.window for x in open_problems(history.windows) if x.cause in health.causes]
        again = {own.id: own for own in (health.present, *quoted) if own and own.id in logged}
        history.by_id |= log.tested([*again.values()])
        windows, qualities = judge_labels(history.windows, self.models, history.record.qualities)
        for window in windows:
            if window.id in logged or window != before[window.id]:
                self._keep(window)
        history.record = replace(
            history.record, updated=time.time(), labels_read=labels_read, qualities=qualities
        )
        shown = [window for window in windows if window.start >= since]
        expired = {window.id for window in windows} - (logged.keys() - log.expired)
        return DriftSummary(history.name, Health.of(history), shown, history.windows, expired)

    def test(self, calendar: Calendar) -> DriftSummary:
        """Test a file, or a log apart from its history. That replaces the last test of its name."""
        source, main = self.source, self.models.main
        if is_log(source.path):
            since = calendar.since(self.last_days)
            found = [
                replace(x, check=source.name)
                for x in self._log(calendar).read([], since, self.notes)
            ]
            found = [replace(window, id=stable_id(f"test {window.id}")) for window in found]
        else:
            found = list(file_windows(main, source, calendar, self.last_days, self.notes))
        windows, qualities = judge_labels(sorted(found, key=lambda own: own.last), self.models, {})
        models = {main.file.base_version, *(window.model for window in windows)}
        for earlier in self.history.by_id.values() if self.saves else ():
            if earlier.check == source.name and earlier.model in models:
                self.history.delete(earlier)
        for window in windows:
            self._keep(window)
        return DriftSummary(self.history.name, Health.of_file(windows, qualities), windows)

    def _log(self, calendar: Calendar) -> LogWindows:
        table = TrafficTable(self.source.path)
        self.notes += table.notes()
        class_map = read_class_map(self.source.class_map) or class_map_of(table.folder)
        return LogWindows(table, self.models, calendar, class_map)

    def _keep(self, window: Window) -> None:
        self.history.by_id[window.id] = window
        if self.saves:
            for classifier in filter(None, map(self.models.find, (window.model, *window.versions))):
                self.history.keep_model(classifier)
            self.history.save(window)
            write_snapshot(self.history.snapshot_path(window), window)


@contextmanager
def _opened(
    outputs: Outputs, log: Path | None, model: Classifier, notes: list[str]
) -> Iterator[History]:
    """Runs that save take turns."""
    workspace = outputs.workspace
    if not workspace:
        yield History(None, outputs.name or DEFAULT_NAME)
        return
    if workspace.exists() and not workspace.is_dir():
        raise SettingsError(f"{workspace} is a file. Name a folder with --workspace.")
    with FileLock(workspace / ".lock") if outputs.save else nullcontext():
        if log:
            history = History.of(workspace, name_for_log(log, outputs.name, workspace, notes))
            history.record = replace(history.record, log=path_from(workspace, log))
        else:
            history = History.of(workspace, outputs.name or name_for_file(model, workspace))
        yield history


def _language(asked: str, classifier: Classifier) -> str:
    """That of the training rows, since a window's own texts may be garbled, or not kept."""
    if asked != "auto":
        return asked
    scripts = classifier.file.record.drift_reference.population["script"]
    return "zh" if (scripts == SCRIPTS.index("han")).mean() > 0.5 else "en"


def drift_stage(
    models: Models, data: Path, settings: Settings, outputs: Outputs, notes: list[str]
) -> DriftSummary:
    source = Source(data, text=settings.drift.text, time=settings.drift.time)
    outputs = replace(outputs, language=settings.evaluate.language)
    return run_drift(models, source, settings.drift, outputs, notes)
