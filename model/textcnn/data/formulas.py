"""CSV has no types, so a text that a spreadsheet would run is written after an apostrophe."""

import re

FORMULA_MARKS = r"=+\-@＝＋－＠"
_FORMULA = re.compile(rf"'*\s*[{FORMULA_MARKS}]\s*\S")
_NUMBER = re.compile(r"\s*[+-]?\d[\d.,]*([eE][+-]?\d+)?%?\s*")


def _needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def with_guard(text: str) -> str:
    return f"'{text}" if _needs_guard(text) else text


def without_guard(text: str) -> str:
    """Undo `with_guard`, so that a file of ours reads back as it was."""
    return text[1:] if text[:1] == "'" and _needs_guard(text[1:]) else text
