"""What an xlsx sheet can hold. Past these limits a writer would silently leave cells out."""

from textcnn.errors import DataError

CELL_CHARACTERS = 32_767
_ROWS = 1_048_576
_COLUMNS = 16_384
_REMEDY = "Write .csv or .jsonl instead."


def check_sheet(rows: int, columns: int) -> None:
    if rows > _ROWS:
        raise DataError(f"A sheet holds {_ROWS:,} rows, and the output has more. {_REMEDY}")
    if columns > _COLUMNS:
        raise DataError(
            f"With the new columns the output has {columns:,}, and a sheet holds {_COLUMNS:,} "
            f"columns. {_REMEDY}"
        )


def check_cell(text: str, row: int) -> None:
    if len(text) > CELL_CHARACTERS:
        raise DataError(
            f"A cell for row {row} has {len(text):,} characters, and Excel holds "
            f"{CELL_CHARACTERS:,}. {_REMEDY}"
        )
