"""A file as an adapter gets it: its first bytes, and its lines of text."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import chardet

from textcnn.base import limits
from textcnn.data.source import Source
from textcnn.errors import DataError

SAMPLE_BYTES = 1 << 20
_LEAST_CONFIDENCE = 0.01  # Two words score 0.03, and UTF-8 with a broken byte about 0.
_CELLS = re.compile(rb'[\n,;\t"]')  # None of these bytes is a part of a longer character.
REMEDY = "Name its encoding, as in --encoding cp1251, or save it as UTF-8 (in Excel: CSV UTF-8)."


def encoding_of(sample: bytes, source: Source) -> str:
    if source.encoding:
        try:
            "".encode(source.encoding)  # This also refuses a codec that is not for text.
        except LookupError as error:
            raise DataError(
                f"There is no encoding '{source.encoding}'. Check --encoding."
            ) from error
        return codecs.lookup(source.encoding).name
    if 0 not in sample:  # Every line of UTF-16 has a zero byte.
        cells = dict.fromkeys(_CELLS.split(sample))  # ASCII cells and repeats would outvote others.
        sample = b"\n".join(cell for cell in cells if not cell.isascii())
    found = chardet.detect(
        sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )
    if not found["encoding"] or found["confidence"] < _LEAST_CONFIDENCE:
        raise DataError(f"The encoding of {source.name} is unknown, mixed or damaged. {REMEDY}")
    name = codecs.lookup(found["encoding"]).name
    return "cp950" if name.startswith("big5") else name  # Windows' Big5 has other punctuation.


@dataclass(frozen=True)
class DataFile:
    path: Path  # where the content of `source` is, once it is unpacked
    source: Source

    @property
    def name(self) -> str:
        return self.source.name

    @cached_property
    def first_bytes(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(512)

    def encoding_sample(self) -> bytes:
        """Return the first block of whole lines that is not plain ASCII, or no bytes."""
        with self.path.open("rb") as file:
            while block := file.read(SAMPLE_BYTES) + file.readline(4 * limits.LINE_CHARACTERS):
                if not block.isascii():
                    break
        return block

    @cached_property
    def encoding(self) -> str:
        return encoding_of(self.encoding_sample(), self.source)

    @cached_property
    def start(self) -> str:
        """Enough of the text to tell its form."""
        try:
            with self.path.open(encoding=self.encoding, errors="replace") as file:
                return file.read(10_000).lstrip("\ufeff").strip()
        except UnicodeError as error:
            raise DataError(f"{self.name} is not in {self.encoding} ({error}). {REMEDY}") from error

    def check_size(self, form: str, most_bytes: int | None = None) -> None:
        if self.path.stat().st_size > (most_bytes := most_bytes or limits.WHOLE_FILE_BYTES):
            raise DataError(
                f"{self.name} is larger than the {most_bytes // 10**6} MB limit for {form}. Save "
                "it as CSV or JSON Lines."
            )

    def whole(self, form: str, most_bytes: int | None = None) -> str:
        self.check_size(form, most_bytes)
        return "".join(self.lines(limits.WHOLE_FILE_BYTES))

    def lines(
        self, limit: int = limits.LINE_CHARACTERS, newline: str | None = None
    ) -> Iterator[str]:
        """Each line with its ending: a line feed or, with `newline=""`, whatever the file has."""
        number = 0
        with self.path.open(encoding=self.encoding, newline=newline) as file:
            try:
                while line := file.readline(limit + 1):
                    number += 1
                    if len(line) > limit:
                        raise DataError(
                            f"Line {number} of {self.name} is longer than the limit of "
                            f"{limit:,} characters. Split it."
                        )
                    if "\0\0" in line or line.count("\0") > len(line) / 4:
                        raise DataError(f"{self.name} holds binary data at line {number}. {REMEDY}")
                    yield line.lstrip("\ufeff")
            except UnicodeError as error:
                raise DataError(
                    f"{self.name} is not in {self.encoding}, from about line {number + 1}. {REMEDY}"
                ) from error
