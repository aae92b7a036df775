"""JSON and JSON Lines, with the exports of doccano, Label Studio and pandas."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from textcnn.base import limits
from textcnn.data.formats.decoding import TextFile
from textcnn.data.formats.json_layouts import records_in
from textcnn.data.formats.label_studio import is_task, questions_in, task_cells
from textcnn.data.formats.rasa import rasa_table
from textcnn.data.grid import table_from_grid
from textcnn.data.table import Row, Source, Table
from textcnn.errors import DataError
from textcnn.labels.names import label_key

Records = Iterator[tuple[int, Any]]
_JSON_START = re.compile(
    r'\s*(\{\s*["}]|\[\s*(\{|\[\s*["\[\d{]|"[^"]*"\s*[,\]]\s*("|\d|$)|\]\s*$)|\[\s*\d+\s*,\s*")'
)


def is_json(start: str, ending: str) -> bool:
    return bool(_JSON_START.match(start) or (start and ending in (".json", ".jsonl")))


def read_json(file: TextFile, source: Source) -> Table:
    if _is_line_by_line(file):
        return _table(lambda: _flattened(_json_lines(file)), source)
    return table_from_document(_parse(file.whole("one JSON document"), file.name, 0), source)


def table_from_document(document: Any, source: Source) -> Table:
    """The table in a parsed JSON or YAML file."""
    if table := rasa_table(document, source.name):
        return table
    notes: list[str] = []
    records = records_in(document, source, notes)
    table = _table(lambda: _flattened(enumerate(records, 1)), source)
    table.notes[:0] = notes
    return table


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


def _is_line_by_line(file: TextFile) -> bool:
    lines = (line for line in file.lines(limits.WHOLE_FILE_BYTES) if line.strip())
    first = next(lines, "")
    if not next(lines, ""):
        return False
    try:
        limits.parse_json(first)
    except ValueError:
        return first.lstrip().startswith('{"') and first.rstrip().rstrip(",").endswith("}")
    return True


def _json_lines(file: TextFile) -> Records:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield number, _parse(line.rstrip().removesuffix(","), file.name, number)


def _flattened(records: Records) -> Records:
    """Take the records out of lists of records, as a paged export has them, and count them."""
    count, nested = 0, False
    for number, record in records:
        if isinstance(record, list) and all(isinstance(inner, dict | list) for inner in record):
            yield from enumerate(record, count + 1)
            count, nested = count + len(record), True
        else:
            count += 1
            yield count if nested else number, record


def _flat(record: Any, questions: Sequence[str]) -> dict[str, Any]:
    if not isinstance(record, dict):
        return {"text": record}
    return task_cells(record, questions) if is_task(record) else record


def _table(records: Callable[[], Records], source: Source) -> Table:
    if isinstance(next(records(), (0, None))[1], list):
        rows = (Row(n, cells if isinstance(cells, list) else [cells]) for n, cells in records())
        table = table_from_grid(rows, source)
        table.body_start = None
        return table
    columns: list[str] = []
    places: dict[str, int] = {}
    has_tasks = is_task(next(records(), (0, None))[1])
    questions = questions_in(record for _, record in records()) if has_tasks else []
    for _, record in records():  # A first pass, since a key may first appear in the last record.
        flat = _flat(record, questions)
        for key in (key for key in flat if key not in places):
            alike = (places[c] for c in columns if label_key(c) == label_key(key) and c not in flat)
            places[key] = next(alike, len(columns))
            if places[key] == len(columns):
                columns.append(key)
            if len(places) > limits.JSON_KEYS:
                raise DataError(
                    f"The records of {source.name} have more than {limits.JSON_KEYS:,} different "
                    "keys, which is the limit. Keep the text, the label and a few others."
                )
    if not columns:
        raise DataError(f"{source.name} has no records.")

    def cells(record: Any) -> list[Any]:
        row = [None] * len(columns)
        for key, value in _flat(record, questions).items():
            row[places[key]] = value
        return row

    return Table(columns, (Row(number, cells(record)) for number, record in records()))
