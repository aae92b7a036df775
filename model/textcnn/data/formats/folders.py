"""A folder for each class, with a file for each text."""

from pathlib import Path

from textcnn import limits
from textcnn.data.formats.decoding import encoding_of
from textcnn.data.table import Row, Table
from textcnn.errors import DataError

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}
_NOT_ONE_TEXT = {".csv", ".tsv", ".xlsx", ".xls", ".json", ".jsonl", ".parquet"}


def read_folders(root: Path) -> Table:
    visible = [
        path
        for path in sorted(root.rglob("*"))
        if path.is_file() and not any(map(_is_hidden, path.relative_to(root).parts))
    ]
    files = [path for path in visible if path.parent != root]
    if not files:
        raise DataError(
            f"{root} has no folder with files in it. Name a file, or a folder that holds a folder "
            "for each class and in that a file for each text."
        )
    if all(path.parent.parent != root for path in files):
        raise DataError(
            f"The folders in {root} hold only other folders. Name the one that has a folder for "
            f"each class, such as {files[0].parent.parent}."
        )
    for path in files:
        if path.suffix.lower() in _NOT_ONE_TEXT or path.stat().st_size > 4 * limits.TEXT_CHARACTERS:
            raise DataError(
                f"{path} is a table, or too long to be one text. In a folder for each class, each "
                "file is one text; to read a table, name the file itself."
            )
    loose = len(visible) - len(files)
    notes = [f"{loose} file(s) outside the class folders are not data."] if loose else []
    rows = (
        Row(number, [str(path.relative_to(root)), _text(path), path.relative_to(root).parts[0]])
        for number, path in enumerate(files, 1)
    )
    return Table(["file", "text", "label"], rows, notes=notes)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SYSTEM_FILES


def _text(path: Path) -> str:
    content = path.read_bytes()
    return content.decode(encoding_of(content, str(path))).strip()
