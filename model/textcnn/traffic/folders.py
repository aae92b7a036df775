"""Whose log a folder is. The traffic of two names is never kept in one folder."""

from pathlib import Path

from textcnn.base.files import write_once
from textcnn.errors import TextCNNError

NAME_FILE = "name.txt"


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
