"""Play the colleague who fills in a review workbook: answer_review.py WORKBOOK ANSWERS"""

import sys
from pathlib import Path

from textcnn.data.dataset import read_dataset
from textcnn.data.output.copies import write_copy
from textcnn.data.reader import open_table
from textcnn.data.table import Source

if __name__ == "__main__":
    workbook, known = Path(sys.argv[1]), read_dataset(Source(Path(sys.argv[2])))
    truth = dict(zip(known.texts, known.labels, strict=True))
    with open_table(Source(workbook, text="text"), need_label=False) as opened:
        rows = [
            (row, {opened.table.columns.index("answer"): truth.get(opened.text_of(row), "")})
            for row in opened.table.rows
        ]
        write_copy(opened.table, [], rows, workbook)
