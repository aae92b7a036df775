"""A file as an adapter gets it: its first bytes, and its lines of text."""

import codecs
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import charset_normalizer

from textcnn.base import limits
from textcnn.data.source import Source
from textcnn.errors import DataError

SAMPLE_BYTES = 1 << 20
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950", "cp1252", "cp932", "cp949"]
# Garbled text that was saved as UTF-8 stays that. A few lines of anything fit as Korean.
_HEAD_START = {"utf_8": math.inf, "gb18030": 0.04, "cp949": -0.06}
_MOST_CHAOS = 0.5
_WIDE_STARTS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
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
    if not sample.startswith(_WIDE_STARTS):  # Plain cells and repeats would outvote the others.
        sample = b"\n".join(x for x in dict.fromkeys(_CELLS.split(sample)) if not x.isascii())
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    likely = [x for x in matches if x.chaos <= _MOST_CHAOS or x.encoding == "utf_8"]
    if not likely:
        raise DataError(f"The encoding of {source.name} is not one that can be told. {REMEDY}")
    best = min(likely, key=lambda x: x.chaos - x.coherence / 2 - _HEAD_START.get(x.encoding, 0))
    return codecs.lookup(best.encoding).name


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

    @cached_property
    def encoding(self) -> str:
        """From the first whole lines that are not plain ASCII, which says nothing about it."""
        with self.path.open("rb") as file:
            while block := file.read(SAMPLE_BYTES) + file.readline(4 * limits.LINE_CHARACTERS):
                if not block.isascii():
                    break
            return encoding_of(block + file.read(len(block) % 2 * (0 in block[:200])), self.source)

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
                        raise DataError(f"{self.name} holds binary data at line {number}. {REMEDY}")
                    yield line.lstrip("\ufeff")
            except UnicodeError as error:
                raise DataError(
                    f"{self.name} is not in {self.encoding}, from about line {number + 1}. {REMEDY}"
                ) from error
