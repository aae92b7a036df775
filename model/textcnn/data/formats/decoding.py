"""Turning a text file's bytes into lines."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import charset_normalizer

from textcnn.base import limits
from textcnn.errors import DataError

_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950", "cp1252"]
_MOST_CHAOS = 0.5
_SAMPLE_BYTES = 1 << 20
# No byte is out of place, and a character takes three bytes, as GBK does not by accident.
_WIDE_AND_VALID = re.compile(r"(?=[^\udc80-\udcff]*\Z)[\0-\u07ff]*+.", re.DOTALL)
_REMEDY = "Save it as UTF-8 (in Excel: CSV UTF-8), or as xlsx."


def encoding_of(sample: bytes, name: str) -> str:
    # No match is dropped for looking messy: garbled text that was saved as UTF-8 is still UTF-8.
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if best is None or (best.encoding != "utf_8" and best.chaos > _MOST_CHAOS):
        raise DataError(
            f"{name} is not text in one of UTF-8, UTF-16, GBK, Big5 or cp1252. {_REMEDY}"
        )
    return "utf_8_sig" if best.encoding == "utf_8" else best.encoding


def decode_files(paths: Sequence[Path]) -> Iterator[str]:
    """The text of each file. A short file cannot show its encoding, so all are judged as one."""
    sample = bytearray()
    for path in paths:
        if len(sample) < _SAMPLE_BYTES and not _is_plainly_utf8(content := path.read_bytes()):
            sample += content
    shared = encoding_of(bytes(sample), f"The content of {paths[0].parent}")
    for path in paths:
        content = path.read_bytes()
        try:
            yield content.decode("utf_8_sig" if _is_plainly_utf8(content) else shared)
        except UnicodeError as error:
            raise DataError(f"{path} has another encoding than the others. {_REMEDY}") from error


def _is_plainly_utf8(content: bytes) -> bool:
    """Files that were added to an old folder are UTF-8. As GBK they would decode to nonsense."""
    text = content.decode("utf_8", "surrogateescape")
    return "\0" not in text and (content.isascii() or bool(_WIDE_AND_VALID.match(text)))


def _sample(path: Path) -> bytes:
    """The first whole lines that are not plain ASCII, which says nothing about the encoding."""
    with path.open("rb") as file:
        while block := file.read(_SAMPLE_BYTES) + file.readline(4 * limits.LINE_CHARACTERS):
            if not block.isascii():
                return block + file.read(len(block) % 2 if b"\0" in block[:200] else 0)
    return b""


class TextFile:
    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        self.encoding = encoding_of(_sample(path), name)

    def start(self) -> str:
        """Enough of the text to tell its form."""
        with self.path.open(encoding=self.encoding, errors="replace") as file:
            return file.read(10_000).lstrip("\ufeff").strip()

    def whole(self, form: str, most_bytes: int | None = None) -> str:
        most_bytes = most_bytes or limits.WHOLE_FILE_BYTES
        if self.path.stat().st_size > most_bytes:
            raise DataError(
                f"{self.name} is larger than the {most_bytes // 10**6} MB limit for {form}. Save "
                "it as CSV or JSON Lines."
            )
        return "".join(self.lines(most_bytes))

    def lines(self, limit: int = limits.LINE_CHARACTERS) -> Iterator[str]:
        """Each line with its ending, which is always a line feed."""
        number = 0
        with self.path.open(encoding=self.encoding) as file:
            try:
                while line := file.readline(limit + 1):
                    number += 1
                    if len(line) > limit:
                        raise DataError(
                            f"Line {number} of {self.name} is longer than the limit of "
                            f"{limit:,} characters. Split it."
                        )
                    if "\0\0" in line or line.count("\0") > len(line) / 4:
                        raise DataError(
                            f"{self.name} holds binary data at line {number}. {_REMEDY}"
                        )
                    yield line.lstrip("\ufeff")
            except UnicodeError as error:
                raise DataError(
                    f"{self.name} changes its encoding after line {number}. {_REMEDY}"
                ) from error
