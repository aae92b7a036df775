"""A folder of classes: a folder for each with a file for each text, or a file for each class."""

import io
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from textcnn.base import limits
from textcnn.data.columns import names_a_column
from textcnn.data.formats.decoding import decode_files
from textcnn.data.formats.foreign import refuse_foreign_bytes
from textcnn.data.formats.html_tables import is_html
from textcnn.data.formats.lines import is_fasttext
from textcnn.data.formats.records import is_json
from textcnn.data.table import Row, Source, Table, is_hidden, names_a_split
from textcnn.errors import DataError

_TABLE_ENDINGS = {
    ".csv", ".tsv", ".xlsx", ".xls", ".json", ".jsonl", ".parquet", ".yml", ".yaml", ".gz", ".zip",
}  # fmt: skip
_ABOUT_THE_DATA = re.compile(r"readme.*|licen[sc]e.*|说明", re.IGNORECASE)
_NO_CLASS = re.compile(r"class(es)?|labels?|vocab|stop_?words|data", re.IGNORECASE)


def read_folder(root: Path, source: Source) -> Table:
    visible = [
        path
        for path in sorted(root.rglob("*"))
        if path.is_file() and not any(map(is_hidden, path.relative_to(root).parts))
    ]
    if sum(path.stat().st_size for path in visible) > limits.FILE_BYTES:
        raise DataError(f"{root} is larger than the limit of {limits.FILE_BYTES // 10**9} GB.")
    nested = [path for path in visible if path.parent != root]
    files = nested or [path for path in visible if not _ABOUT_THE_DATA.fullmatch(path.stem)]
    if not files:
        raise DataError(f"{root} has no files. Name a file, or a folder of classes.")
    for path in files:
        if path.suffix.lower() in _TABLE_ENDINGS:
            raise _not_plain_text(path)
        with path.open("rb") as file:
            refuse_foreign_bytes(file.read(512), str(path))
    table = _folder_for_each_class(root, files) if nested else _file_for_each_class(files, source)
    if left_out := len(visible) - len(files):
        table.notes.append(f"{left_out} file(s) beside the classes are not data.")
    return table


def _folder_for_each_class(root: Path, files: Sequence[Path]) -> Table:
    if all(path.parent.parent != root for path in files):
        raise DataError(
            f"The folders in {root} hold only other folders. Name the one that has a folder for "
            f"each class, such as {files[0].parent.parent}."
        )
    names = [path.relative_to(root) for path in files]
    if all(names_a_split(name.parts[0]) for name in names):
        raise DataError(
            f"The folders in {root} look like splits, not classes. Name one of them, such as "
            f"{root / names[0].parts[0]}."
        )
    for path in files:
        if path.stat().st_size > 4 * limits.TEXT_CHARACTERS:
            raise DataError(
                f"{path} is too long to be one text. In a folder for each class, each file is one "
                "text; to read a table, name the file itself."
            )
    rows = (
        Row(number, [str(name), text.strip(), name.parts[0]])
        for number, (name, text) in enumerate(zip(names, decode_files(files), strict=True), 1)
    )
    return Table(["file", "text", "label"], rows)


def _file_for_each_class(files: Sequence[Path], source: Source) -> Table:
    for path in files:
        if names_a_split(path.stem) or _NO_CLASS.fullmatch(path.stem) or len(files) == 1:
            raise DataError(
                f"{path.parent} does not look like a file for each class, since it holds "
                f"{'only ' * (len(files) == 1)}{path.name}. Name the one file that has the rows."
            )
        if path.stat().st_size > limits.WHOLE_FILE_BYTES:
            limit = limits.WHOLE_FILE_BYTES // 10**6
            raise DataError(f"{path} is larger than the {limit} MB limit for a class's file.")
    by_ending = len({path.stem for path in files}) == 1  # as in reviews.pos and reviews.neg

    def rows() -> Iterator[list[str]]:
        for path, content in zip(files, decode_files(files), strict=True):
            label = path.suffix[1:] if by_ending else path.stem
            yield from ([path.name, text, label] for text in _texts(path, content, source))

    note = "Each file is read as a class, and each of its lines as a text."
    numbered = itertools.starmap(Row, enumerate(rows(), 1))
    return Table(["file", "text", "label"], numbered, notes=[note])


def _texts(path: Path, content: str, source: Source) -> list[str]:
    start = content[:10_000].strip()
    lines = [line.strip() for line in io.StringIO(content, newline=None) if line.strip()]
    has_columns = sum("\t" in line or "_!_" in line for line in lines) > 0.9 * len(lines)
    if has_columns or is_json(start, "") or is_fasttext(start, source) or is_html(start):
        raise _not_plain_text(path)
    has_header = (
        len(lines) > 1 and lines[0].isascii() and names_a_column(lines[0], source, whole=True)
    )
    return lines[has_header:]


def _not_plain_text(path: Path) -> DataError:
    return DataError(
        f"{path} looks like a table, and the files in a folder of classes are plain text. To read "
        "a table, name the file itself; to read several, join them into one with a label column."
    )
