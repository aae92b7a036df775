"""True labels for logged texts. They are kept beside the log, under keys that hold no text."""

import json
import math
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from textcnn.base.arrays import Hashes1d
from textcnn.errors import DataError
from textcnn.text.likeness import exact_groups
from textcnn.text.tokenizer import default_tokenizer
from textcnn.traffic.ids import IdHasher
from textcnn.traffic.reading import feedback_files, parsed_records, read_log, segments
from textcnn.traffic.record import STORED_CHARACTERS, Record

FORMAT_VERSION = 1
_BATCH = 5_000


class TrueLabel(NamedTuple):
    """A true label, as a caller gives it."""

    labels: tuple[str, ...]
    id: str | None = None
    text: str | None = None
    is_correction: bool = False  # Only wrong answers get one, so it teaches but cannot measure.


class Entry(NamedTuple):
    time: float
    key: str  # the hash of an id or of a text
    labels: tuple[str, ...]
    is_correction: bool


class FeedbackMatches(NamedTuple):
    matched: int
    unmatched: list[int]  # positions among those given
    changed: int  # how many labels are new, or differ from the last


class LabelledRecord(NamedTuple):
    record: Record
    text_key: str | None
    latest: Entry | None  # to teach
    measuring: Entry | None  # the latest that is no correction


def text_keys(texts: Sequence[str | None]) -> list[str | None]:
    """A text has the same key as its masked and shortened copy in the log."""
    tokenizer = default_tokenizer()
    scan = tokenizer.scan([tokenizer.mask(text or "", STORED_CHARACTERS) for text in texts])
    keys = exact_groups(scan).tolist()
    sizes = np.diff(scan.offsets)
    return [f"{key:016x}" if size else None for key, size in zip(keys, sizes, strict=True)]


class Feedback:
    """The feedback of one log. It reads only what was appended since it last looked."""

    def __init__(self, log: Path, until: float = math.inf) -> None:
        """Labels that came after `until` are passed over."""
        self._until = until
        self._log = log
        self._folder = log.parent if log.is_file() else log
        self._lock = threading.Lock()
        self._bytes_read: dict[Path, int] = {}
        self._logged_keys: dict[Path, Hashes1d] = {}  # sorted, for each segment
        self._latest: dict[str, Entry] = {}
        self._measuring: dict[str, Entry] = {}

    @property
    def exists(self) -> bool:
        return bool(feedback_files(self._folder))

    def newest_time(self) -> float:
        """When the last label came, or 0."""
        with self._lock:
            self._read_entries()
        return max((entry.time for entry in self._latest.values()), default=0.0)

    def add(self, given: Sequence[TrueLabel]) -> FeedbackMatches:
        """Each is matched by its id or, failing that, by its text. The last of equals counts."""
        with self._lock:
            self._read_entries()
            self._read_keys()
            hash_id = IdHasher(self._folder) if any(x.id for x in given) else str
            by_id = self._if_logged([x.id and hash_id(x.id) for x in given])
            by_text = self._if_logged(text_keys([x.text for x in given]))
            keys = [first or second for first, second in zip(by_id, by_text, strict=True)]
            now = time.time()
            entries = {
                key: Entry(now, key, x.labels, x.is_correction)
                for key, x in zip(keys, given, strict=True)
                if key
            }
            news = [entry for entry in entries.values() if self._is_new(entry)]
            self._append(news)
        unmatched = [at for at, key in enumerate(keys) if not key]
        return FeedbackMatches(len(given) - len(unmatched), unmatched, len(news))

    def joined(self, notes: list[str]) -> Iterator[LabelledRecord]:
        """Every record of the log, with its labels if it has any."""
        with self._lock:
            self._read_entries()
        records = read_log(self._log, notes)
        while batch := list(islice(records, _BATCH)):
            keys = text_keys([x.text for x in batch]) if self._latest else [None] * len(batch)
            for record, key in zip(batch, keys, strict=True):
                found = (_newer(x, record.id, key) for x in (self._latest, self._measuring))
                yield LabelledRecord(record, key, *found)

    def _is_new(self, entry: Entry) -> bool:
        last = (self._latest if entry.is_correction else self._measuring).get(entry.key)
        return not last or last.labels != entry.labels

    def _if_logged(self, keys: Sequence[str | None]) -> list[str | None]:
        numbers = np.array([int(key or "0", 16) for key in keys], np.uint64)
        is_logged = np.zeros(len(keys), np.bool_)
        for logged in filter(len, self._logged_keys.values()):
            is_logged |= logged[np.searchsorted(logged, numbers) % len(logged)] == numbers
        return [key if found else None for key, found in zip(keys, is_logged, strict=True)]

    def _read_keys(self) -> None:
        none = np.zeros(0, np.uint64)
        self._logged_keys = {x: self._logged_keys.get(x, none) for x in segments(self._log)}
        for path, known in self._logged_keys.items():
            if records := list(parsed_records(self._new_lines(path), path, [])):
                keys = [*(x.id for x in records), *text_keys([x.text for x in records])]
                numbers = np.array([int(key, 16) for key in keys if key], np.uint64)
                self._logged_keys[path] = np.union1d(known, numbers)

    def _read_entries(self) -> None:
        for path in feedback_files(self._folder):
            for line in self._new_lines(path):
                with suppress(ValueError, TypeError, KeyError, AttributeError):  # It was cut short.
                    fields = json.loads(line)
                    if fields.pop("format") > FORMAT_VERSION:
                        raise DataError(f"{path} is in a newer format. Upgrade textcnn.")
                    entry = Entry(**fields | {"labels": tuple(fields["labels"])})
                    if entry.time > self._until:
                        continue
                    self._latest[entry.key] = entry
                    if not entry.is_correction:
                        self._measuring[entry.key] = entry

    def _new_lines(self, path: Path) -> list[bytes]:
        """Whole lines only, since a writer may be in the middle of one."""
        start = self._bytes_read.get(path, 0)
        try:
            with path.open("rb") as file:
                file.seek(start)
                content = file.read()
        except FileNotFoundError:  # It has just expired.
            return []
        self._bytes_read[path] = start + content.rfind(b"\n") + 1
        return content.split(b"\n")[:-1]

    def _append(self, entries: Sequence[Entry]) -> None:
        """One write. It starts on a new line, in case the one before it was cut short."""
        if not entries:
            return
        lines = (json.dumps({"format": FORMAT_VERSION, **x._asdict()}) for x in entries)
        content = "\n".join(["", *lines, ""]).encode()
        path = self._folder / time.strftime("feedback-%Y%m%d.jsonl", time.gmtime())
        file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o640)
        try:
            if os.write(file, content) < len(content):
                raise DataError(
                    f"The disk of {path} is full. Make room, and send the labels again."
                )
        finally:
            os.close(file)


def _newer(entries: dict[str, Entry], by_id: str | None, by_text: str | None) -> Entry | None:
    """Of two that came together, the one for the id counts."""
    found = [entries[key] for key in (by_id, by_text) if key in entries and key]
    return max(found, key=lambda entry: entry.time, default=None)
