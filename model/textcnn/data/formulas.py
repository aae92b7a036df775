"""CSV has no types, so a text that a spreadsheet would run is written after an apostrophe."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]\s*\S")
_NUMBER = re.compile(r"\s*[+-]?\d[\d.,]*([eE][+-]?\d+)?%?\s*")


def needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def without_guard(text: str) -> str:
    """Remove that apostrophe, so that a file of ours reads back as it was."""
    return text[1:] if text[:1] == "'" and needs_guard(text[1:]) else text
