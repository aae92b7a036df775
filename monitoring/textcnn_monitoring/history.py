"""A project's folder in a drift workspace: its windows, and the models that served them.

windows/ID.json      an `Entry`
snapshots/ID.json    the same window for Evidently, if it has a verdict
models/BASE.textcnn  each model that drift was run with, to judge its traffic again later
checked.json         when drift last ran
"""

import dataclasses
import json
import re
import time
import uuid
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from textcnn.base.files import write_json
from textcnn.errors import ModelFileError
from textcnn.inference.classifier import Classifier
from textcnn_monitoring.entries import Entry

DAMAGED = (ValueError, KeyError, TypeError, AttributeError, OSError)


def project_id(name: str) -> uuid.UUID:
    return uuid.uuid5(uuid.NAMESPACE_URL, f"textcnn:{name}")


class History:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.entries: list[Entry] = []  # in the order of their newest rows
        self.damaged: list[str] = []  # the files that could not be read
        # A snapshot without an entry is from textcnn 0.1.0.
        files = {
            path.stem: path
            for name in ("snapshots", "windows")
            for path in folder.glob(f"{name}/*.json")
        }
        for path in files.values():
            try:
                self.entries.append(_read_entry(path, path.stat().st_mtime_ns))
            except DAMAGED:
                self.damaged.append(f"{path.parent.name}/{path.name}")
        self.entries.sort(key=lambda entry: entry.last)

    @classmethod
    def of(cls, workspace: Path, project: str) -> "History":
        return cls(workspace / str(project_id(project)))

    @property
    def name(self) -> str:
        with suppress(*DAMAGED):
            return str(json.loads((self.folder / "metadata.json").read_bytes())["name"])
        return self.folder.name

    @property
    def zone_name(self) -> str | None:
        """The time zone of the last run that had days or weeks."""
        stored = [x.calendar.zone_name for x in self.entries if x.calendar.period]
        return self._checked().get("zone") or next(reversed(stored), None)

    @property
    def checked(self) -> float | None:
        """When drift last ran."""
        return self._checked().get("time")

    def stored(self, entry: Entry) -> Entry | None:
        return next(filter(entry.is_same_window, self.entries), None)

    def put(self, entry: Entry) -> Entry:
        """Add a window, in place of the stored one for the same model and period."""
        if old := self.stored(entry):
            entry = dataclasses.replace(entry, id=old.id)
            self.entries.remove(old)
        self.entries.append(entry)
        self.entries.sort(key=lambda entry: entry.last)
        write_json(self.folder / "windows" / f"{entry.id}.json", entry.to_json())
        return entry

    def snapshot_path(self, entry: Entry) -> Path:
        return self.folder / "snapshots" / f"{entry.id}.json"

    def has_snapshot(self, entry: Entry) -> bool:
        """One that is whole."""
        with suppress(*DAMAGED):
            return bool(json.loads(self.snapshot_path(entry).read_bytes()))
        return False

    def note_check(self, zone_name: str | None) -> None:
        write_json(
            self.folder / "checked.json", {"time": time.time(), "zone": zone_name or self.zone_name}
        )

    def keep_model(self, classifier: Classifier) -> None:
        if not (
            path := self.folder / "models" / f"{classifier.file.base_version}.textcnn"
        ).exists():
            classifier.save(path)

    def find_model(self, version: str) -> Classifier | None:
        known = (entry.model for entry in self.entries if version in entry.versions)
        if re.fullmatch("[0-9a-f]{16}", base_version := next(known, version)):
            with suppress(ModelFileError):
                return Classifier.load(self.folder / "models" / f"{base_version}.textcnn")
        return None

    def _checked(self) -> dict[str, Any]:
        with suppress(*DAMAGED):
            return dict(json.loads((self.folder / "checked.json").read_bytes()))
        return {}


@lru_cache(maxsize=20_000)
def _read_entry(path: Path, _modified: int) -> Entry:
    document = json.loads(path.read_bytes())
    if path.parent.name == "snapshots":
        return Entry.from_released_snapshot(path.stem, document)
    return Entry.from_json(document)
