"""A folder of classes: a folder for each with a file for each text, or a file for each class."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from textcnn.base import limits
from textcnn.data.column_names import names_a_column
from textcnn.data.formats.documents import is_json
from textcnn.data.formats.file import REMEDY, SAMPLE_BYTES, DataFile, encoding_of
from textcnn.data.formats.foreign import refuse_foreign_bytes
from textcnn.data.formats.lines import is_fasttext
from textcnn.data.formats.markup import is_html
from textcnn.data.source import Source
from textcnn.data.table import Table, is_about_the_data, is_hidden, names_a_split
from textcnn.errors import DataError

_TABLE_ENDINGS = {
    ".csv", ".tsv", ".xlsx", ".xls", ".json", ".jsonl", ".parquet", ".yml", ".yaml", ".gz", ".zip",
}  # fmt: skip
_HAN = re.compile(r"[\u4e00-\u9fff]")
_NO_CLASS = re.compile(r"class(es)?|labels?|vocab|stop_?words|data", re.IGNORECASE)


def read_folder(folder: DataFile) -> Table:
    root = folder.path
    visible = [
        path
        for path in sorted(root.rglob("*"))
        if path.is_file() and not any(map(is_hidden, path.relative_to(root).parts))
    ]
    if sum(path.stat().st_size for path in visible) > limits.FILE_BYTES:
        raise DataError(f"{root} is larger than the limit of {limits.FILE_BYTES // 10**9} GB.")
    nested = [path for path in visible if path.parent != root]
    files = nested or [path for path in visible if not is_about_the_data(path.stem)]
    if not files:
        raise DataError(f"{root} has no files. Name a file, or a folder of classes.")
    for path in files:
        if path.suffix.lower() in _TABLE_ENDINGS:
            raise _not_plain_text(path)
        with path.open("rb") as file:
            refuse_foreign_bytes(file.read(512), str(path))
    encoding = _shared_encoding(files, folder.source)
    read = _folder_for_each_class if nested else _file_for_each_class
    table = Table.of(["file", "text", "label"], read(files, encoding, folder.source))
    if "utf" not in encoding:
        table.notes.append(f"The files are read as {encoding}.")
    if not nested:
        table.notes.append("Each file is read as a class, and each of its lines as a text.")
    if left_out := len(visible) - len(files):
        table.notes.append(f"{left_out} file(s) beside the classes are not data.")
    return table


def _folder_for_each_class(
    files: Sequence[Path], encoding: str, source: Source
) -> Iterator[list[str]]:
    root = source.path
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
    for name, path in zip(names, files, strict=True):
        yield [str(name), _decoded(path, encoding).strip(), name.parts[0]]


def _file_for_each_class(
    files: Sequence[Path], encoding: str, source: Source
) -> Iterator[list[str]]:
    for path in files:
        if names_a_split(path.stem) or _NO_CLASS.fullmatch(path.stem) or len(files) == 1:
            raise DataError(
                f"{path.parent} does not look like a file for each class, since it holds "
                f"{'only ' * (len(files) == 1)}{path.name}. Name the one file that has the rows."
            )
        DataFile(path, Source(path)).check_size("a class's file")
    by_ending = len({path.stem for path in files}) == 1  # as in reviews.pos and reviews.neg
    for path in files:
        label = path.suffix[1:] if by_ending else path.stem
        content = _decoded(path, encoding)
        yield from ([path.name, text, label] for text in _texts(path, content, source))


def _shared_encoding(files: Sequence[Path], source: Source) -> str:
    """Judge the files together, since a short file cannot show its own encoding."""
    sample = bytearray()
    for path in files:
        sample += DataFile(path, source).encoding_sample()
        if len(sample) >= SAMPLE_BYTES:
            break
    return encoding_of(bytes(sample), source)


def _decoded(path: Path, encoding: str) -> str:
    content = path.read_bytes()
    with suppress(UnicodeError):
        text = content.decode(encoding).lstrip("\ufeff")
        # Chinese in UTF-8 often decodes as GBK too, and then gives nonsense.
        as_utf8 = content.decode("utf-8-sig", errors="replace")
        if text == as_utf8 or "\ufffd" in as_utf8 or not _HAN.search(as_utf8):
            return text
    raise DataError(
        f"{path} is not in {encoding}. The files of a folder must share one encoding. {REMEDY}"
    )


def _texts(path: Path, content: str, source: Source) -> list[str]:
    start = content[:10_000].strip()
    lines = [line.strip() for line in io.StringIO(content, newline=None) if line.strip()]
    has_columns = sum("\t" in line or "_!_" in line for line in lines) > 0.9 * len(lines)
    if has_columns or is_json(start) or is_fasttext(start) or is_html(start):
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
