"""One text a line: plain, or with fastText's `__label__` marks."""

import re
from collections.abc import Iterator

from textcnn.data.formats.file import DataFile
from textcnn.data.table import Row, Table

_FASTTEXT_LABEL = re.compile(
    r"(?<![^\s,])__label__(\S+?)(?:,(?=__label__)|,?(?:\s+,(?=\s))?(?!\S))"
)


def is_fasttext(start: str) -> bool:
    lines = [line for line in start.split("\n") if line.strip()]
    return sum(bool(_FASTTEXT_LABEL.search(line)) for line in lines) > len(lines) / 2


def read_fasttext(file: DataFile) -> Table:
    def rows() -> Iterator[Row]:
        for number, (line,) in read_plain(file).rows:
            labels = _FASTTEXT_LABEL.findall(line)
            label = labels[0] if len(labels) == 1 else labels or None
            yield Row(number, [_FASTTEXT_LABEL.sub("", line).strip(), label])

    return Table(["text", "label"], rows, body_start=1)


def read_plain(file: DataFile) -> Table:
    def rows() -> Iterator[Row]:
        lines = enumerate(file.lines(), 1)
        return (Row(number, [line.rstrip("\n")]) for number, line in lines if line.strip())

    return Table(["text"], rows, body_start=1)
