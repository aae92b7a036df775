"""Telling a row of data from a header whose names are unknown, by the rows below it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from textcnn.data.table import Row, cell_text, is_blank

_SHAPES = {  # The first that fits counts. Anything else is a text.
    "number": re.compile(r"[-+]?[\d.,:/ -]*\d"),
    "code": re.compile(r"(?=.*\d)[!-~]+"),
    "word": re.compile(r"[A-Za-z_]+"),
    "short": re.compile(r"\w{1,4}"),
}
_WORD = re.compile(r"[\u3400-\u9fff]|[^\s\u3400-\u9fff]+")
_QUESTION = re.compile(r"[?？:：]$|^\d+、|^请|^(what|why|how|please)\b", re.IGNORECASE)
_TO_A_CUSTOMER = re.compile(r"您|\b(your?|we|our)\b", re.IGNORECASE)
_BY_A_CUSTOMER = re.compile(r"我(?!们)|\b(I|me|my)\b", re.IGNORECASE)


def shape_of(cell: str) -> str:
    return next((name for name, shape in _SHAPES.items() if shape.fullmatch(cell[:200])), "text")


def has_a_label(row: Row, others: Sequence[Row]) -> bool:
    """Whether a cell recurs in a column whose values mostly do."""
    return len(row.cells) > 1 and any(
        cell in values and _repeated_share(values + Counter([cell])) > 0.5
        for cell, values in _columns(row, others)
    )


def looks_like_data(row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` has a label or a number as the rows below do, or nothing sets it apart."""
    if has_a_label(row, below):
        return True
    stands_out = has_sentence = False
    odd_cells = 0
    for cell, values in _columns(row, below):
        shapes = Counter(map(shape_of, values.elements()))
        shape, rows = shape_of(cell), values.total()
        if shape == "number" and shapes[shape] > rows / 2:
            return True
        is_rare = shapes[shape] <= rows / 20 and cell not in values
        if is_rare and shapes["number"] + shapes["code"] > 0.9 * rows:
            stands_out = True
        elif _asks_for(cell, values):
            stands_out |= bool(_TO_A_CUSTOMER.search(cell))
        elif len(_WORD.findall(cell)) > (3 if cell.isascii() else 8):
            has_sentence = True
        else:
            is_above_labels = len(row.cells) > 1 and _repeated_share(values) > 0.8
            odd_cells += is_above_labels or (
                is_rare and shape not in ("text", "number") and rows > 4
            )
    # Beside a sentence, one odd cell is taken for the label of a rare class.
    return not stands_out and odd_cells <= has_sentence


def _columns(row: Row, below: Sequence[Row]) -> Iterator[tuple[str, Counter[str]]]:
    """Each filled cell of `row`, with the values under it."""
    others = [other.cells for other in below if other.cells != row.cells]  # A header may repeat.
    for at, cell in enumerate(row.cells[:200]):
        values = (cell_text(cells[at]).strip() for cells in others if at < len(cells))
        if not is_blank(cell) and (counts := Counter(filter(None, values))):
            yield cell_text(cell).strip(), counts


def _repeated_share(values: Counter[str]) -> float:
    return sum(count for count in values.values() if count > 1) / values.total()


def _asks_for(cell: str, values: Counter[str]) -> bool:
    """Whether a cell is a survey's question: the values under it are mostly not questions."""
    if not _QUESTION.search(cell) or _BY_A_CUSTOMER.search(cell):
        return False
    questions = sum(count for value, count in values.items() if _QUESTION.search(value))
    return questions <= values.total() / 3
