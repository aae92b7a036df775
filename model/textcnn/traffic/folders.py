"""The files in a log's folder, and whose log it is. Two services never share a folder."""

import json
from pathlib import Path

from textcnn.base.file_kinds import LOG_SEGMENT
from textcnn.base.files import write_once
from textcnn.errors import DataError, TextCNNError
from textcnn.labels.class_map import ClassMap

NAME_FILE = "name.txt"
CHECK_FILE = "id.check"  # a hash that tells which key the log's ids have
CLASS_MAP_FILE = "class-map.json"


def segments(path: Path) -> list[Path]:
    """Return the log's files of answers, oldest first. `path` is its folder, or one of them."""
    inside = path.iterdir() if path.is_dir() else [path]
    return sorted((file for file in inside if LOG_SEGMENT.fullmatch(file.name)), key=str)


def feedback_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("feedback-????????.jsonl"))


def cache_prefix(segment: Path) -> str:
    """Return how the name of a segment's Parquet copy starts: with the segment's day."""
    return f"cache-{segment.name[8:16]}-"


def class_map_of(log: Path) -> ClassMap:
    """Return the class map that `feedback` was last given for this log."""
    path = log / CLASS_MAP_FILE
    return ClassMap(tuple(map(tuple, json.loads(path.read_bytes()))) if path.exists() else ())


def is_log(path: Path) -> bool:
    """A folder that only holds the logs of several services is refused, lest it be read as data."""
    if path.exists() and (segments(path) or name_of(path) or (path / CHECK_FILE).exists()):
        return True
    if names := names_within(path):
        raise DataError(
            f"{path} holds a log for each of {', '.join(names)}. Choose one, as in "
            f"{path / names[0]}."
        )
    return False


def name_of(folder: Path) -> str | None:
    """None if no server has said, as in a log from before version 0.3."""
    path = folder / NAME_FILE
    return path.read_text("utf-8").strip() if path.is_file() else None


def names_within(folder: Path) -> list[str]:
    """The names that have a log of their own inside `folder`."""
    return sorted(path.parent.name for path in folder.glob(f"*/{NAME_FILE}"))


def folder_of(root: Path, name: str) -> Path:
    return root / name if name_of(root / name) == name else root


def claim_folder(root: Path, name: str, *, is_alone: bool) -> Path:
    """Where `name` logs: in `root` if it is the first and only one there, or else in root/NAME."""
    may_have_root = name_of(root) == name or (is_alone and not names_within(root))
    for folder in [root] * may_have_root + [root / name]:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            if write_once(folder / NAME_FILE, name).strip() == name:
                return folder
        except OSError as error:
            raise TextCNNError(f"Cannot log to {folder}: {error.strerror}.") from error
    raise TextCNNError(f"{folder} is the log of '{name_of(folder)}'. Choose another --log.")
