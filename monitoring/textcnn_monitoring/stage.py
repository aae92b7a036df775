"""A whole drift run, as the command, the DVC stage and the KFP component do it."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from textcnn.base.model_names import DEFAULT_NAME
from textcnn.data.side_tables.class_map import read_class_map
from textcnn.data.source import Source
from textcnn.errors import SettingsError
from textcnn.inference.classifier import Classifier
from textcnn.settings import DriftSettings, Settings
from textcnn.text.scripts import SCRIPTS
from textcnn.traffic.folders import folder_of
from textcnn.traffic.reading import is_log
from textcnn_monitoring.history import History
from textcnn_monitoring.judging import Judge
from textcnn_monitoring.models import Models
from textcnn_monitoring.notifying import Notifier
from textcnn_monitoring.report import write_report
from textcnn_monitoring.snapshots import write_project
from textcnn_monitoring.summary import DriftSummary
from textcnn_monitoring.workspace import name_for_check, name_for_log, path_from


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
    """A log's folder brings its name's history up to date. Anything else is a check."""
    notifier = Notifier(outputs.notify) if outputs.notify else None
    path = folder_of(source.path, outputs.name) if outputs.name else source.path
    is_served = path.is_dir() and (is_log(path) or not any(path.iterdir()))
    saves = bool(outputs.workspace and outputs.save)
    language = _language(outputs.language, models.main)
    with _opened(outputs, path if is_served else None, models.main, notes) as history:
        judge = Judge(models, history, read_class_map(source.class_map), saves=saves)
        if is_served:
            summary = _follow(judge, history, path, settings, outputs, notes)
        else:
            calendar = history.calendar_for(settings.by, settings.timezone)
            summary = (
                judge.check_log(path, calendar, settings.last_days, notes)
                if is_log(path)  # one file of a log
                else judge.check_file(source, calendar, settings.last_days, notes)
            )
        if saves:
            history.keep_model(models.main)
            history.save_record()
            write_project(history)
        if notifier and saves and is_served:
            summary = dataclasses.replace(summary, undelivered=notifier.tell(history, language))
        elif notifier:
            notes.append("Nobody is notified, since this run changes no history.")
    if outputs.report:
        finding = judge.finding_for(summary.newest.entry)
        write_report(outputs.report, summary.newest, finding, language)
    return summary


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
            history.record = dataclasses.replace(history.record, log=path_from(workspace, log))
        else:
            history = History.of(workspace, outputs.name or name_for_check(model, workspace))
        yield history


def _follow(
    judge: Judge,
    history: History,
    log: Path,
    settings: DriftSettings,
    outputs: Outputs,
    notes: list[str],
) -> DriftSummary:
    own = history.record.calendar
    asked = history.calendar_for(settings.by or (own.period if own else "day"), settings.timezone)
    if not own or own == asked or outputs.new_calendar or not history.windows:
        return judge.follow(log, asked, settings.last_days, notes)
    followed = judge.follow(log, own, settings.last_days, [])
    notes.append(
        f"The history is kept {own}, so these windows are listed apart, as a check. To keep it "
        f"{asked} from now on, give --new-calendar."
    )
    checked = judge.check_log(log, asked, settings.last_days, notes)
    return dataclasses.replace(checked, health=followed.health)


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
    outputs = dataclasses.replace(outputs, language=settings.evaluate.language)
    return run_drift(models, source, settings.drift, outputs, notes)
