"""What survey tools put in their exports that is no answer."""

from collections.abc import Sequence

from textcnn.data.table import Row, cell_text

# 问卷星 writes these for a question that was left blank, or was never shown.
NO_ANSWER = frozenset({"(空)", "（空）", "(跳过)", "（跳过）"})


def answer_in(cell: object) -> str:
    """Return the cell as a text, which is empty if it only says that there was no answer."""
    return "" if (text := cell_text(cell)) in NO_ANSWER else text


def further_header_rows(names: Sequence[str], below: Sequence[Row]) -> int:
    """Count the rows under the header in which Qualtrics or SurveyMonkey describe the columns."""
    count = 0
    for at, row in enumerate(below[:2], 1):
        cells = dict(zip(names, map(cell_text, row.cells), strict=False))
        if (
            cells.get("StartDate") == "Start Date"
            or cells.get("ResponseId") == "Response ID"
            or "Open-Ended Response" in cells.values()
            or any(cell.startswith('{"ImportId":') for cell in cells.values())
        ):
            count = at
    return count
