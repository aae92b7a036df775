"""Play the colleague who fills in a review workbook: answer_review.py WORKBOOK ANSWERS"""

import sys
from pathlib import Path

from textcnn.data.dataset import read_dataset
from textcnn.data.output.copies import write_copy
from textcnn.data.planning.layout import open_rows
from textcnn.data.source import Source

if __name__ == "__main__":
    workbook = Path(sys.argv[1])
    known = read_dataset(Source(Path(sys.argv[2])))
    truth = dict(zip(known.texts, known.labels, strict=True))
    with open_rows(Source(workbook)) as (
        _,
        table,
    ):  # Its columns are the id, the text and the answer.
        write_copy(
            table, [], [(row, {2: truth.get(row.cells[1], "")}) for row in table.rows], workbook
        )
