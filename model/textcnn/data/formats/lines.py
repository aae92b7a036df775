"""One text a line: plain, or with fastText's `__label__` marks."""

import re
from collections.abc import Iterator

from textcnn.data.columns import names_a_column
from textcnn.data.formats.decoding import TextFile
from textcnn.data.table import Row, Source, Table

_FASTTEXT_LABEL = re.compile(
    r"(?<![^\s,])__label__(\S+?)(?:,(?=__label__)|,?(?:\s+,(?=\s))?(?!\S))"
)


def is_fasttext(start: str, source: Source) -> bool:
    """Not if it is a table, with a header, whose label column has the marks."""
    lines = [line for line in start.split("\n") if line.strip()]
    header = re.split("[,;\t]", lines[0]) if lines and "__label__" not in lines[0] else []
    if len(header) > 1 and any(names_a_column(name.strip('"'), source) for name in header):
        return False
    return sum(bool(_FASTTEXT_LABEL.search(line)) for line in lines) > len(lines) / 2


def read_fasttext(file: TextFile) -> Table:
    rows = (
        Row(number, [_FASTTEXT_LABEL.sub("", line).strip(), _FASTTEXT_LABEL.findall(line)])
        for number, line in enumerate(file.lines(), 1)
        if line.strip()
    )
    single = (
        Row(n, [text, labels[0] if len(labels) == 1 else labels or None])
        for n, (text, labels) in rows
    )
    return Table(["text", "label"], single, body_start=1)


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
