"""Reading --label-names: the file that gives a name to each numbered class."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from textcnn.base import limits
from textcnn.data.formats.containers import container_of
from textcnn.data.formats.file import DataFile
from textcnn.data.planning.layout import open_rows
from textcnn.data.source import Source
from textcnn.data.table import cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key

_NUMBER = re.compile(r"(-?\d{1,18})(?:\.0+)?")
_BETWEEN = r"(?:\s*[,;:=|，：、]\s*|\s+)"
_NUMBER_FIRST = re.compile(rf"(?P<number>-?\d+)(?:\.\s+|{_BETWEEN})(?P<name>.+)")
_NAME_FIRST = re.compile(rf"(?P<name>.+?){_BETWEEN}(?P<number>-?\d+)")
_LARGEST_FILE = 1_000_000  # bytes


def read_label_names(path: Path, labels: Collection[str], data_name: str) -> dict[str, str]:
    """The name of each class number. `labels` are those of the data, which must all be covered."""
    try:
        listed = _read(path)
    except OSError as error:
        raise DataError(f"Cannot read the label names in {path}: {error.strerror}.") from error
    used = {as_code(label) for label in labels} - {""}
    names = listed if isinstance(listed, dict) else _numbered(listed, used, path)
    if not names or "" in names.values():
        raise DataError(f"{path} has an empty name, or none. Write one name on each line.")
    # A label that is a word needs no name: `merge` writes a new class that way.
    unnamed = sorted(code for code in used - names.keys() if _NUMBER.fullmatch(code))
    if unnamed or (used and not used & {*names, *map(label_key, names.values())}):
        raise DataError(
            f"{path} has no name for the label(s) {', '.join((unnamed or sorted(used))[:5])} of "
            f"{data_name}. It names {', '.join(list(names)[:12])}. Add the missing names, or "
            "choose another column with --label."
        )
    return names


def as_code(label: str) -> str:
    """One spelling for 1, 01 and 1.0."""
    number = _NUMBER.fullmatch(key := label_key(label))
    return str(int(number[1])) if number else key


def _numbered(names: list[str], used: set[str], path: Path) -> dict[str, str]:
    """Number a plain list from 0 or from 1, whichever the data's labels show."""
    numbers = {int(code) for code in used if _NUMBER.fullmatch(code)}
    first = int(len(names) in numbers and 0 not in numbers)
    if numbers and min(numbers) > 0 and max(numbers) < len(names):
        raise DataError(
            f"The {len(names)} names in {path} could be numbered from 0 or from 1, since the data "
            f"has neither 0 nor {len(names)}. Write a number before each name, as in: 0 {names[0]}"
        )
    return {str(number): name for number, name in enumerate(names, first)}


def _read(path: Path) -> dict[str, str] | list[str]:
    if path.stat().st_size > _LARGEST_FILE:
        raise DataError(f"{path} is too large to be a list of label names.")
    file = DataFile(path, Source(path))
    if (container := container_of(file)) == "workbook":
        with open_rows(file.source, need_label=False) as (_, table):
            lines = ["\t".join(map(cell_text, row.cells)).strip() for row in table.rows]
        return _from_lines(lines, path)
    if container == "json":
        return _from_json(file.whole("a list of names"), path)
    lines = [line.strip() for line in file.lines(4 * limits.LABEL_CHARACTERS)]
    return _from_lines([line for line in lines if line.strip(",;")], path)


def _from_json(content: str, path: Path) -> dict[str, str] | list[str]:
    try:
        document: Any = limits.parse_json(content)
    except ValueError as error:
        raise DataError(f"{path} is not valid JSON: {error}.") from error
    if isinstance(document, dict):
        document = document.get("id2label", document)  # as in a Hugging Face config
    values = document.values() if isinstance(document, dict) else document
    if not isinstance(document, list | dict) or any(
        type(value) not in (str, int) for value in values
    ):
        raise DataError(f'{path} is neither a list of names nor an object like {{"0": "物流"}}.')
    if isinstance(document, list):
        return [str(name).strip() for name in document]
    pairs = [(key, str(value)) for key, value in document.items()]
    if all(_NUMBER.fullmatch(value) for _, value in pairs):
        pairs = [(number, name) for name, number in pairs]
    return _mapping(pairs, path)


def _from_lines(lines: list[str], path: Path) -> dict[str, str] | list[str]:
    for pattern in (_NUMBER_FIRST, _NAME_FIRST):
        first, *others = [pattern.fullmatch(line) for line in lines] or [None]
        # A line above the pairs that has two fields too is a header.
        if others and all(others) and (first or re.search(r"[\t,;]", lines[0])):
            matches = filter(None, [first, *others])
            return _mapping(
                ((match["number"], match["name"].strip('"')) for match in matches), path
            )
    if len(lines) == 1:
        return [name.strip() for name in re.split(r"[\t,;，]", lines[0])]
    if odd := [line for line in lines if "\t" in line]:
        raise DataError(
            f"In {path}, '{odd[0][:40]}' has several fields. Write on every line a name alone, "
            "or a number and its name."
        )
    return lines


def _mapping(pairs: Iterable[tuple[str, str]], path: Path) -> dict[str, str]:
    names: dict[str, str] = {}
    for number, name in pairs:
        if names.setdefault(as_code(number), name.strip()) != name.strip():
            raise DataError(f"{path} gives the label {number} two names. Keep one.")
    return names
