"""A whole drift run, as the command, the DVC stage and the KFP component do it."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path

from textcnn.data.source import Source
from textcnn.inference.classifier import Classifier
from textcnn.settings import DriftSettings, Settings
from textcnn.text.scripts import SCRIPTS
from textcnn_monitoring.drift import Finding, diagnose
from textcnn_monitoring.entries import Entry
from textcnn_monitoring.history import History
from textcnn_monitoring.models import Models
from textcnn_monitoring.periods import Calendar
from textcnn_monitoring.report import write_report
from textcnn_monitoring.snapshots import write_project, write_snapshot
from textcnn_monitoring.summary import DriftSummary, Judged
from textcnn_monitoring.timeline import changes, headline
from textcnn_monitoring.windows import SAMPLE_ROWS, read_windows

_RECENT_FINDINGS = 8  # The headline is among the last few, and each holds its sample of texts.


@dataclass(frozen=True)
class Outputs:
    report: Path | None = None
    workspace: Path | None = None
    project: str = "textcnn"
    save: bool = True  # False only reads the workspace, for its models and its past windows
    language: str = "auto"  # of the report


def run_drift(
    models: Models, source: Source, settings: DriftSettings, outputs: Outputs, notes: list[str]
) -> DriftSummary:
    history = History.of(outputs.workspace, outputs.project) if outputs.workspace else None
    target = history if outputs.save else None
    models = models.and_those_of(history.find_model) if history else models
    calendar = Calendar.of(
        settings.by, settings.timezone or (history.zone_name if history else None)
    )
    windows, recent = [], deque[Finding](maxlen=_RECENT_FINDINGS)
    for window in read_windows(models, source, calendar, notes, settings.last_days):
        classifier = models.find(window.model)
        finding = diagnose(classifier, window)
        entry = Entry.of(finding, calendar, models.main.version)
        stored = history.stored(entry) if history else None
        if stored and entry.is_outweighed_by(stored):
            windows.append(
                Judged(stored, stored.causes, [], min(stored.rows, SAMPLE_ROWS), is_kept=True)
            )
            continue
        if target and window.rows and (not stored or _has_news(entry, stored, target)):
            entry = target.put(entry)
            write_snapshot(target.snapshot_path(entry), entry, finding)
        if target and classifier:
            target.keep_model(classifier)
        recent.append(finding)
        windows.append(
            Judged(
                entry,
                finding.causes,
                finding.emerging_phrases,
                len(window.features),
                set_aside=window.set_aside,
            )
        )
    windows.sort(key=lambda judged: judged.entry.last)
    entries = [judged.entry for judged in windows]
    newest = windows[entries.index(headline(entries))]
    if target:
        target.keep_model(models.main)
        write_project(target, outputs.project)
        target.note_check(calendar.zone_name if calendar.period else None)
    if outputs.report:
        findings = (finding for finding in recent if finding.causes is newest.causes)
        write_report(
            outputs.report, newest, next(findings, None), _language(outputs.language, models.main)
        )
    return DriftSummary(newest, windows, changes(entries))


def _language(asked: str, classifier: Classifier) -> str:
    """That of the training rows, since a window's own texts may be garbled, or not kept."""
    scripts = classifier.file.record.drift_reference.population["script"]
    return (
        asked
        if asked != "auto"
        else "zh"
        if (scripts == SCRIPTS.index("han")).mean() > 0.5
        else "en"
    )


def _has_news(entry: Entry, stored: Entry, history: History) -> bool:
    """Evidently takes most of a run's time, so a window that has not changed is left alone."""
    lacks_snapshot = entry.drift is not None and not history.has_snapshot(stored)
    before, now = ((x.rows, x.verdict, x.versions, x.kept_signals()) for x in (stored, entry))
    return lacks_snapshot or before != now


def drift_stage(
    models: Models, data: Path, settings: Settings, report: Path, workspace: Path | None = None
) -> DriftSummary:
    source = Source(data, text=settings.drift.text, time=settings.drift.time)
    return run_drift(
        models,
        source,
        settings.drift,
        Outputs(report, workspace, language=settings.evaluate.language),
        [],
    )
