"""One text a line: plain, or with fastText's `__label__` marks."""

import re
from collections.abc import Iterator

from textcnn.data.formats.decoding import TextFile
from textcnn.data.table import Row, Table

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?:\s+,(?=\s))?(?!\S)")


def read_fasttext(file: TextFile) -> Table:
    rows = (
        Row(number, [FASTTEXT_LABEL.sub("", line).strip(), FASTTEXT_LABEL.findall(line)])
        for number, line in enumerate(file.lines(), 1)
        if line.strip()
    )
    return Table(
        ["text", "label"], (Row(n, [t, ls[0] if len(ls) == 1 else ls]) for n, (t, ls) in rows)
    )


def read_plain(file: TextFile) -> Table:
    return Table(["text"], _plain_rows(file))


def _plain_rows(file: TextFile) -> Iterator[Row]:
    """A blank line between texts is a row, so that line N of the output answers line N."""
    done = 0
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield from (Row(blank, [""]) for blank in range(done + 1, number))
            yield Row(number, [line.rstrip("\n")])
            done = number
