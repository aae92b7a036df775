"""Reading the log a record at a time, while writers may still be appending."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from textcnn.base.file_kinds import LOG_SEGMENT
from textcnn.errors import DataError
from textcnn.traffic.folders import name_of, names_within
from textcnn.traffic.record import FORMAT_VERSION, Record


def segments(path: Path) -> list[Path]:
    """The log's files, oldest first. `path` is its folder, or one of them."""
    inside = path.iterdir() if path.is_dir() else [path]
    return sorted(file for file in inside if LOG_SEGMENT.fullmatch(file.name))


def is_log(path: Path) -> bool:
    """A folder that only holds the logs of several names is refused, lest it be read as data."""
    if path.exists() and (segments(path) or name_of(path)):
        return True
    if names := names_within(path):
        raise DataError(
            f"{path} holds a log for each of {', '.join(names)}. Choose one, as in "
            f"{path / names[0]}."
        )
    return False


def feedback_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("feedback-????????.jsonl"))


def read_log(path: Path, notes: list[str]) -> Iterator[Record]:
    """Lines that a kill or a full disk cut short are skipped, and counted in `notes`."""
    torn: list[Path] = []
    for segment in segments(path):
        with suppress(FileNotFoundError), segment.open("rb") as file:  # It may have just expired.
            yield from parsed_records(file, segment, torn)
    if torn:
        notes.append(f"{len(torn)} line(s) of {path} were cut short and are left out.")


def parsed_records(lines: Iterable[bytes], segment: Path, torn: list[Path]) -> Iterator[Record]:
    """`torn` gets an entry for each line that is no record."""
    for line in filter(bytes.strip, lines):
        try:
            fields = json.loads(line)
            if (version := fields.pop("format")) > FORMAT_VERSION:
                raise DataError(
                    f"{segment} is in log format {version}, newer than the format "
                    f"{FORMAT_VERSION} that this textcnn reads. Upgrade textcnn."
                )
            record = Record(**fields)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            torn.append(segment)
        else:
            yield record
