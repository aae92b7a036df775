"""Appending to the log, within its retention limits, without ever failing the caller."""

import json
import logging
import os
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from textcnn.base.file_kinds import LOG_SEGMENT
from textcnn.base.files import write_once
from textcnn.errors import TextCNNError
from textcnn.labels.space import LabelSpace
from textcnn.traffic.folders import cache_prefix, feedback_files, segments
from textcnn.traffic.ids import IdHasher
from textcnn.traffic.record import SEGMENT_SECONDS, Record

_LARGEST_SEGMENT = 32_000_000
LinesWith = Callable[[Sequence[str | None]], bytes | memoryview]
_logger = logging.getLogger("textcnn.traffic")


@dataclass(frozen=True)
class LogSettings:
    folder: str
    keep_text: bool = True
    keep_days: float = 30
    max_bytes: int = 1_000_000_000


class LogWriter:
    """Each writer has files of its own, so any number of processes can share a folder."""

    def __init__(self, settings: LogSettings) -> None:
        self.settings = settings
        self.dropped = 0
        self._folder = Path(settings.folder)
        self._lock = threading.Lock()
        self._segment_bytes = min(_LARGEST_SEGMENT, settings.max_bytes // 10)
        self._file: int | None = None
        self._opened = 0.0
        self._torn = False
        self._failing = False
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._hash_id = IdHasher(self._folder, is_writer=True)
        except OSError as error:
            raise TextCNNError(f"Cannot log to {self._folder}: {error.strerror}.") from error
        self.append([])
        self._closed = threading.Event()
        threading.Thread(target=self._expire_while_idle, daemon=True).start()

    def record_classes(self, version: str, labels: LabelSpace) -> None:
        """Store a version's classes, so that true labels can be read without its model."""
        classes = {"names": labels.names, "out_of_scope": labels.out_of_scope}
        with suppress(OSError):
            write_once(self._folder / f"classes-{version}.json", json.dumps(classes))

    def append(self, records: Sequence[Record]) -> None:
        def lines(ids: Sequence[str | None]) -> bytes:
            return b"".join(
                x._replace(id=name).line() for x, name in zip(records, ids, strict=True)
            )

        self.append_lines(lines, [record.id for record in records])

    def append_lines(self, lines_with: LinesWith, ids: Sequence[str | None]) -> None:
        """One write, with no buffer, so that whatever was answered is there after a kill.

        `ids` has an entry for each line. `lines_with` gets them hashed.
        """
        with self._lock:
            whole = 0
            try:
                file = self._segment()
                content = lines_with([x and self._hash_id(x) for x in ids] if any(ids) else ids)
                mending = b"\n" * self._torn
                written = os.write(file, mending + content if mending else content) - len(mending)
                self._torn = written < len(content)
                if self._torn:
                    whole = bytes(content[: written + 1]).count(b"\n")  # A line needs no newline.
                    raise OSError(0, "the disk is full")
                self._failing = False
            except OSError as error:
                self.dropped += len(ids) - whole
                if not self._failing:
                    _logger.warning("Traffic is not being logged: %s", error.strerror)
                self._failing = True

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            self._close_segment()

    def _expire_while_idle(self) -> None:
        while not self._closed.wait(SEGMENT_SECONDS):
            with self._lock, suppress(OSError):
                self._expire()

    def _close_segment(self) -> None:
        file = self._file
        self._file = None
        if file is not None:
            os.close(file)

    def _segment(self) -> int:
        now = time.time()
        if self._file is not None:
            status = os.fstat(self._file)
            fresh = now - self._opened < SEGMENT_SECONDS and status.st_size < self._segment_bytes
            if fresh and status.st_nlink:  # Another writer may have expired it.
                return self._file
        self._close_segment()
        self._expire()
        name = f"traffic-{time.strftime('%Y%m%dT%H%M%S', time.gmtime(now))}-{uuid.uuid4().hex[:12]}"
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_APPEND
        self._file = os.open(self._folder / f"{name}.jsonl", flags, 0o640)
        self._opened = now
        self._torn = False
        return self._file

    def _expire(self) -> None:
        """Delete the oldest segments, until what is left and one more are within the limits."""
        files = []
        total = self._segment_bytes
        for path in self._folder.glob("cache-*.parquet"):
            with suppress(FileNotFoundError):
                total += path.stat().st_size
        for path in segments(self._folder):
            with suppress(FileNotFoundError):
                files.append((path.stat().st_mtime, path.stat().st_size, path))
        oldest = time.time() - 86_400 * self.settings.keep_days
        for modified, size, path in sorted(files, reverse=True):
            total += size
            if modified < oldest or total > self.settings.max_bytes:
                for expired in (path, *self._folder.glob(f"{cache_prefix(path)}*")):
                    expired.unlink(missing_ok=True)
        for path in feedback_files(self._folder):  # A label is kept for as long as its answer.
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < oldest - SEGMENT_SECONDS:
                    labelled = set(LOG_SEGMENT.findall(path.read_text("utf-8", "replace")))
                    if not any((self._folder / name).exists() for name in labelled):
                        path.unlink()
