"""JSON, JSON Lines and YAML."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import yaml

from textcnn.base import limits
from textcnn.data.formats.file import DataFile
from textcnn.data.formats.json_layouts import parts_of, records_in
from textcnn.data.formats.rasa import rasa_table
from textcnn.data.formats.tools import flattener
from textcnn.data.table import Part, Row, Table
from textcnn.errors import DataError
from textcnn.labels.names import label_key

Records = Iterator[tuple[int, Any]]
_JSON_START = re.compile(
    r'\s*(\{\s*["}]|\[\s*(\{|\[\s*["\[\d{]|"[^"]*"\s*[,\]]\s*(["\d{]|$)|\]\s*$)|\[\s*\d+\s*,\s*")'
)
_RASA_START = re.compile(r"^nlu:\s*$", re.MULTILINE)
# This loader keeps every value as it was typed, so the intents `no` and `01` stay what they are.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def is_json(start: str, ending: str = "") -> bool:
    return bool(_JSON_START.match(start) or (start and ending.lower() in (".json", ".jsonl")))


def is_yaml(start: str, ending: str) -> bool:
    return ending.lower() in (".yml", ".yaml") or bool(_RASA_START.search(start))


def read_json(file: DataFile) -> Table | list[Part]:
    if _is_line_by_line(file):
        return _table(lambda: _unpaged(_json_lines(file)), file.name)
    return _read_document(_parse(file.whole("one JSON document"), file.name, 0), file)


def read_yaml(file: DataFile) -> Table | list[Part]:
    content = file.whole("a YAML file", limits.YAML_BYTES)
    try:
        _check_yaml(content, file.name)
        document: Any = yaml.load(content, _LOADER)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise DataError(f"{file.name} is not valid YAML: {cause[:300]}. Correct it.") from error
    return _read_document(document or [], file)


def _check_yaml(content: str, name: str) -> None:
    """Refuse what would make a small file take much time or memory to load."""
    depth = 0
    for event in yaml.parse(content, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.JSON_DEPTH:
            raise DataError(f"Cannot read {name}: {limits.TooDeepError()}.")
        if isinstance(event, yaml.AliasEvent):
            raise DataError(
                f"{name} uses the YAML alias *{event.anchor}, and aliases are not read. Write the "
                "value out in its place."
            )


def _read_document(document: Any, file: DataFile) -> Table | list[Part]:
    def read(part: Any) -> Table:
        records, notes = records_in(part, file.source)
        table = _table(lambda: _unpaged(enumerate(records, 1)), file.name)
        table.notes.extend(notes)
        return table

    if table := rasa_table(document, file.name):
        return table
    parts = parts_of(document, file.source)
    if len(parts) == 1 and (file.source.sheet is None or "" in parts):
        return read(document)
    if file.source.sheet is not None:  # The rows may be further down than the key that was named.
        parts |= {key: x for key, x in document.items() if isinstance(x, list | dict)}
    return [Part(name, partial(read, part)) for name, part in parts.items()]


def _parse(source: str, name: str, line: int) -> Any:
    try:
        return limits.parse_json(source)
    except json.JSONDecodeError as error:
        raise DataError(
            f"Line {line or error.lineno} of {name} is not valid JSON: {error.msg}, at column "
            f"{error.colno}. Correct it or export the file again."
        ) from error
    except ValueError as error:
        raise DataError(f"Cannot read the JSON in {name}: {error}.") from error


def _is_line_by_line(file: DataFile) -> bool:
    lines = (line for line in file.lines(limits.WHOLE_FILE_BYTES) if line.strip())
    first = next(lines, "")
    if not next(lines, ""):
        return False
    try:
        limits.parse_json(first)
    except ValueError:
        return first.lstrip().startswith('{"') and first.rstrip().rstrip(",").endswith("}")
    return True


def _json_lines(file: DataFile) -> Records:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield number, _parse(line.rstrip().removesuffix(","), file.name, number)


def _unpaged(records: Records) -> Records:
    """Take the records out of lists of records, as a paged export has them, and count them."""
    count = 0
    nested = False
    for number, record in records:
        if isinstance(record, list) and all(isinstance(inner, dict | list) for inner in record):
            yield from enumerate(record, count + 1)
            count += len(record)
            nested = True
        else:
            count += 1
            yield count if nested else number, record


def _table(records: Callable[[], Records], name: str) -> Table:
    if isinstance(next(records(), (0, None))[1], list):
        return Table([], lambda: (Row(n, x if isinstance(x, list) else [x]) for n, x in records()))
    flat = flattener(record for _, record in records())
    columns: list[str] = []
    places: dict[str, int] = {}
    for _, record in records():  # A first pass, since a key may first appear in the last record.
        keys = flat(record)
        for key in (key for key in keys if key not in places):
            alike = (places[c] for c in columns if label_key(c) == label_key(key) and c not in keys)
            places[key] = next(alike, len(columns))
            if places[key] == len(columns):
                columns.append(key)
            if len(places) > limits.JSON_KEYS:
                raise DataError(
                    f"The records of {name} have more than {limits.JSON_KEYS:,} different "
                    "keys, which is the limit. Keep the text, the label and a few others."
                )
    if not columns:
        raise DataError(f"{name} has no records.")

    def cells(record: Any) -> list[Any]:
        row = [None] * len(columns)
        for key, value in flat(record).items():
            row[places[key]] = value
        return row

    return Table(columns, lambda: (Row(number, cells(record)) for number, record in records()))
