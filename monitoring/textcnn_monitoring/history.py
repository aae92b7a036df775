"""A name's folder in a drift workspace: the history of its served traffic, and its checks.

history.json            a `Record`
windows/ID.json         an `Entry`
snapshots/ID.json       the same window for Evidently, if it has a verdict
models/VERSION.textcnn  each model that has been met, to judge its traffic again later
"""

import dataclasses
import json
import re
import time
import uuid
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from textcnn.base.files import write_json
from textcnn.errors import ModelFileError, TextCNNError
from textcnn.inference.classifier import Classifier
from textcnn_monitoring import released
from textcnn_monitoring.entries import Entry
from textcnn_monitoring.periods import Calendar, Period

DAMAGED = (ValueError, KeyError, TypeError, AttributeError, OSError)
_FORMAT_VERSION = 1


def project_id(name: str) -> uuid.UUID:
    """That of the name's project in Evidently, and so of its folder."""
    return uuid.uuid5(uuid.NAMESPACE_URL, f"textcnn:{name}")


@dataclass(frozen=True)
class Record:
    """What the last run on the name's log settled."""

    name: str
    calendar: Calendar | None = None
    log: str | None = None  # its path from the workspace
    updated: float | None = None
    # For each version that is serving, a window of its newest labelled answers
    latest_labels: list[Entry] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        labels = [entry.to_json() for entry in self.latest_labels]
        return {"format": _FORMAT_VERSION, **dataclasses.asdict(self), "latest_labels": labels}

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> "Record":
        if document.pop("format") != _FORMAT_VERSION:
            raise TextCNNError("The workspace is from a newer textcnn. Upgrade this one.")
        calendar = document["calendar"] and Calendar(**document["calendar"])
        labels = list(map(Entry.from_json, document["latest_labels"]))
        return cls(document["name"], calendar, document["log"], document["updated"], labels)


class Check(NamedTuple):
    """Windows that are no part of the history: those of a file, or of another calendar."""

    source: str | None  # None for the log
    calendar: Calendar
    entries: list[Entry]  # the oldest first

    @property
    def id(self) -> str:
        return self.entries[0].id


class History:
    """Without a `folder` it is empty, and cannot be saved."""

    def __init__(self, folder: Path | None, name: str) -> None:
        self._folder = folder
        self.entries: dict[str, Entry] = {}  # by id
        self.damaged: list[str] = []  # the files that could not be read
        self.record = Record(name)
        if folder:
            self._read_entries()
            self._read_record()

    @classmethod
    def of(cls, workspace: Path, name: str) -> "History":
        return cls(workspace / str(project_id(name)), name)

    @property
    def folder(self) -> Path:
        assert self._folder
        return self._folder

    @property
    def name(self) -> str:
        return self.record.name

    def calendar_for(self, period: Period | None, zone: str | None) -> Calendar:
        """In the history's time zone, unless another is stated."""
        own = self.record.calendar
        return Calendar.of(period, zone or (own.zone_name if own else None))

    @property
    def windows(self) -> list[Entry]:
        """Of the served traffic, in the order of their newest rows."""
        return sorted(filter(self._is_served, self.entries.values()), key=lambda x: x.last)

    @property
    def checks(self) -> list[Check]:
        """That with the newest rows first."""
        grouped = defaultdict[tuple[str | None, Calendar, str | None], list[Entry]](list)
        for entry in sorted(self.entries.values(), key=lambda x: x.last):
            if not self._is_served(entry):
                grouped[entry.check, entry.calendar, entry.check and entry.model].append(entry)
        checks = [Check(source, calendar, own) for (source, calendar, _), own in grouped.items()]
        return sorted(checks, key=lambda check: -check.entries[-1].last)

    def _is_served(self, entry: Entry) -> bool:
        in_calendar = entry.calendar == self.record.calendar
        return in_calendar and not entry.check and entry.start <= time.time()

    def save_entry(self, entry: Entry) -> None:
        write_json(self.folder / "windows" / f"{entry.id}.json", entry.to_json())

    def save_record(self) -> None:
        write_json(self.folder / "history.json", self.record.to_json())

    def snapshot_path(self, entry: Entry) -> Path:
        return self.folder / "snapshots" / f"{entry.id}.json"

    def snapshot(self, entry: Entry) -> dict[str, Any] | None:
        """None unless it is there and whole."""
        with suppress(*DAMAGED):
            return dict(json.loads(self.snapshot_path(entry).read_bytes()))
        return None

    def keep_model(self, classifier: Classifier) -> None:
        if not (path := self.folder / "models" / f"{classifier.version}.textcnn").exists():
            classifier.save(path)

    def find_model(self, version: str) -> Classifier | None:
        """That version or, failing that, one that differs from it only by its thresholds."""
        if not self._folder:
            return None
        kin = [[entry.model, *entry.versions] for entry in self.entries.values()]
        for name in dict.fromkeys([version, *(x for own in kin if version in own for x in own)]):
            if re.fullmatch("[0-9a-f]{16}", name):
                with suppress(ModelFileError):
                    return Classifier.load(self.folder / "models" / f"{name}.textcnn")
        return None

    def _read_entries(self) -> None:
        folders = "snapshots", "windows"  # A snapshot is read only if it has no entry.
        files = {path.stem: path for name in folders for path in self.folder.glob(f"{name}/*.json")}
        for path in files.values():
            try:
                self.entries[path.stem] = _read_entry(path, path.stat().st_mtime_ns)
            except DAMAGED:
                self.damaged.append(f"{path.parent.name}/{path.name}")

    def _read_record(self) -> None:
        if (path := self.folder / "history.json").exists():
            try:
                self.record = Record.from_json(json.loads(path.read_bytes()))
                return
            except DAMAGED:
                self.damaged.append(path.name)
        updated = None
        with suppress(*DAMAGED):  # Version 0.2 wrote this file.
            updated = float(json.loads((self.folder / "checked.json").read_bytes())["time"])
        self.record = Record(
            self.name, released.main_calendar(self.entries.values()), None, updated
        )


@lru_cache(maxsize=20_000)
def _read_entry(path: Path, _modified: int) -> Entry:
    document = json.loads(path.read_bytes())
    if path.parent.name == "snapshots":
        return released.from_snapshot(path.stem, document)
    return (
        released.from_format_1(document) if document["format"] == 1 else Entry.from_json(document)
    )
