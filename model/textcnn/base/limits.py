"""How much input is accepted. docs/data.md and docs/serving.md list the same figures."""

from typing import Any

FILE_BYTES = 4_000_000_000  # a file that is read a line at a time
WHOLE_FILE_BYTES = 250_000_000  # a JSON document, a page or a workbook, which is read whole
YAML_BYTES = 20_000_000
UNPACKED_BYTES = 500_000_000  # a workbook, or one row group of a Parquet file
SHEET_CELLS = 50_000_000  # rows times columns, up to the last cell in use
MODEL_BYTES = 2_000_000_000
COLUMNS = 16_384
TEXT_CHARACTERS = 1_000_000
LINE_CHARACTERS = 16_000_000
LABEL_CHARACTERS = 200
LABELLED_ROWS = 2_000_000
CLASSES = 1_000
DESCRIPTION_CHARACTERS = 1_000  # of a class
RULES = 10_000
RULE_CHARACTERS = 500
JSON_DEPTH = 64
JSON_KEYS = 1_000

REQUEST_BYTES = 4_000_000
REQUEST_TEXTS = 2_000
ID_CHARACTERS = 200
EXPLAINED_CHARACTERS = 100_000  # in one request


class TooDeepError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"it is nested more than {JSON_DEPTH} levels deep")


def parse_json(source: str) -> Any:
    """`json.loads`, raising ValueError for any bad input, deep nesting included."""
    import json  # The first answer needs only the figures above, and comes sooner without this.

    try:
        value = json.loads(source)
    except RecursionError:
        raise TooDeepError from None
    if source.count("[") + source.count("{") > JSON_DEPTH:
        level = [value]
        for _ in range(JSON_DEPTH + 1):
            nested = [item for item in level if isinstance(item, list | dict)]
            if not nested:
                break
            level = [x for item in nested for x in (item.values() if type(item) is dict else item)]
        else:
            raise TooDeepError
    return value
