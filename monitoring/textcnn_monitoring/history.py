"""A service's folder in a drift workspace: the history of its traffic, and its file tests.

history.json            a `LastRun`
windows/ID.json         a `Window`
snapshots/ID.json       the same window for Evidently, if it has a verdict
models/VERSION.textcnn  each model that has been met, to judge its traffic again later
"""

import json
import re
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from textcnn.base.files import write_json
from textcnn.errors import ModelFileError, TextCNNError
from textcnn.inference.classifier import Classifier
from textcnn.traffic.folders import feedback_files
from textcnn_monitoring import released
from textcnn_monitoring.periods import Calendar, Period
from textcnn_monitoring.true_labels import Quality
from textcnn_monitoring.versions import serving_in
from textcnn_monitoring.windows import Window, stable_id

DAMAGED = (ValueError, KeyError, TypeError, AttributeError, OSError)
_RUN_FORMAT = 2
_WINDOW_FORMAT = 3


@dataclass(frozen=True)
class LastRun:
    """What the last run on the service's log settled."""

    name: str
    calendar: Calendar | None = None
    log: str | None = None  # its path from the workspace
    updated: float | None = None
    labels_read: str = ""  # from `labels_mark`
    rollback: tuple[str, float] | None = (
        None  # the version that the registry went back to, and when
    )
    qualities: dict[str, Quality] = field(default_factory=dict)  # by version


_RUN, _WINDOW = TypeAdapter(LastRun), TypeAdapter(Window)


def labels_mark(log: Path) -> str:
    """Return a string that changes whenever the log gets a label."""
    with suppress(OSError, IndexError):
        return f"{(newest := feedback_files(log)[-1]).name} {newest.stat().st_size}"
    return ""


class History:
    """Without a `folder` it is empty, and cannot be saved."""

    def __init__(self, folder: Path | None, name: str) -> None:
        self._folder = folder
        self.by_id: dict[str, Window] = {}  # those of file tests too
        self.damaged: list[str] = []  # the files that could not be read
        self.record = LastRun(name)
        if folder:
            self._read_windows()
            self._read_record()

    @classmethod
    def of(cls, workspace: Path, name: str) -> "History":
        return cls(workspace / stable_id(name), name)

    @property
    def folder(self) -> Path:
        assert self._folder
        return self._folder

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def log(self) -> Path | None:
        return (self.folder.parent.resolve() / log).resolve() if (log := self.record.log) else None

    @property
    def has_new_labels(self) -> bool:
        return self.log is not None and labels_mark(self.log) not in ("", self.record.labels_read)

    def calendar_for(self, period: Period | None, zone: str | None) -> Calendar:
        """In the history's time zone, unless another is stated."""
        own = self.record.calendar
        return Calendar.of(period, zone or (own.zone_name if own else None))

    @property
    def windows(self) -> list[Window]:
        """Of the served traffic, in the order of their newest rows."""
        return sorted(filter(self._is_served, self.by_id.values()), key=lambda window: window.last)

    @property
    def serving(self) -> tuple[str, ...]:
        """The versions that gave the newest answers, unless there has been a rollback since."""
        if not (windows := self.windows):
            return ()
        version, moment = self.record.rollback or ("", 0)
        return (
            (version,) if moment > windows[-1].last else serving_in([x.versions for x in windows])
        )

    @property
    def file_tests(self) -> list[list[Window]]:
        """The windows of each file, and of each other calendar. That with the newest rows first."""
        grouped = defaultdict[tuple[str | None, Calendar, str | None], list[Window]](list)
        for window in sorted(self.by_id.values(), key=lambda window: window.last):
            if not self._is_served(window):
                grouped[window.check, window.calendar, window.check and window.model].append(window)
        return sorted(grouped.values(), key=lambda windows: -windows[-1].last)

    def _is_served(self, window: Window) -> bool:
        in_calendar = window.calendar == self.record.calendar
        return in_calendar and not window.check and window.start <= time.time()

    def save(self, window: Window) -> None:
        """A workspace is kept longer, and read more widely, than a log. So it quotes no text."""
        causes = [replace(cause, examples=[]) for cause in window.causes]
        stored = replace(window, causes=causes, signals=window.kept_signals(), phrases=[])
        document = {"format": _WINDOW_FORMAT, **_WINDOW.dump_python(stored, mode="json")}
        write_if_changed(self.folder / "windows" / f"{window.id}.json", document)

    def delete(self, window: Window) -> None:
        self.snapshot_path(window).unlink(missing_ok=True)
        (self.folder / "windows" / f"{window.id}.json").unlink(missing_ok=True)

    def save_record(self) -> None:
        document = {"format": _RUN_FORMAT, **_RUN.dump_python(self.record, mode="json")}
        write_json(self.folder / "history.json", document)

    def snapshot_path(self, window: Window) -> Path:
        return self.folder / "snapshots" / f"{window.id}.json"

    def keep_model(self, classifier: Classifier) -> None:
        if not (path := self.folder / "models" / f"{classifier.version}.textcnn").exists():
            classifier.save(path)

    def find_model(self, version: str) -> Classifier | None:
        """That version or, failing that, one that differs from it only by its thresholds."""
        if not self._folder:
            return None
        kin = [[window.model, *window.versions] for window in self.by_id.values()]
        for name in dict.fromkeys([version, *(x for own in kin if version in own for x in own)]):
            if re.fullmatch("[0-9a-f]{16}", name):
                with suppress(ModelFileError):
                    return Classifier.load(self.folder / "models" / f"{name}.textcnn")
        return None

    def _read_windows(self) -> None:
        folders = "snapshots", "windows"  # A snapshot is read only if it has no window.
        files = {path.stem: path for name in folders for path in self.folder.glob(f"{name}/*.json")}
        for path in files.values():
            try:
                self.by_id[path.stem] = _read_window(path, path.stat().st_mtime_ns)
            except DAMAGED:
                self.damaged.append(f"{path.parent.name}/{path.name}")

    def _read_record(self) -> None:
        if (path := self.folder / "history.json").exists():
            try:
                self.record = _RUN.validate_python(released.last_run(_document(path, _RUN_FORMAT)))
                return
            except DAMAGED:
                self.damaged.append(path.name)
        updated = None
        with suppress(*DAMAGED):  # Version 0.2 wrote this file.
            updated = float(json.loads((self.folder / "checked.json").read_bytes())["time"])
        self.record = LastRun(self.name, released.main_calendar(self.by_id.values()), None, updated)


def write_if_changed(path: Path, document: dict[str, Any]) -> None:
    with suppress(*DAMAGED):
        if json.loads(path.read_bytes()) == document:
            return
    write_json(path, document)


def _document(path: Path, latest_format: int) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(path.read_bytes())
    if document.get("format", 0) > latest_format:
        raise TextCNNError("The workspace is from a newer textcnn. Upgrade this one.")
    return document


@lru_cache(maxsize=20_000)
def _read_window(path: Path, _modified: int) -> Window:
    document = _document(path, _WINDOW_FORMAT)
    if path.parent.name == "snapshots":
        return released.from_snapshot(path.stem, document)
    return _WINDOW.validate_python(released.window(document))
