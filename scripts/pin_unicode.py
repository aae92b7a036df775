"""Write the tokeniser's table of characters from this Python's Unicode data, to standard output.

The table is part of the model format, so it is written once for a Unicode version and then never
changed. Python 3.11 has Unicode 14.0.
"""

import json
import sys
import unicodedata

_UNSPACED_SCRIPTS = (
    (0x0E00, 0x109F),  # Thai, Lao, Tibetan, Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x2E80, 0x312F),  # radicals, kana, bopomofo
    (0x31A0, 0x9FFF),  # Han
    (0xA000, 0xA4CF),  # Yi
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)
_INVISIBLE_MARKS = ((0x034F, 0x034F), (0x180B, 0x180F), (0xFE00, 0xFE0F), (0xE0100, 0xE01EF))
_HANGUL = range(0xAC00, 0xD7A4)  # These decompose by arithmetic, so they are not listed.


def _within(code: int, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(low <= code <= high for low, high in ranges)


def _kind(char: str) -> str:
    category = unicodedata.category(char)
    if char.isspace():
        return "space"
    if category in ("Cc", "Cf") or _within(ord(char), _INVISIBLE_MARKS):
        return "invisible"
    if category in ("Cs", "Nd") or category[0] == "M":
        return {"Cs": "surrogate", "Nd": "digit"}.get(category, "mark")
    if category[0] not in "PS" and _within(ord(char), _UNSPACED_SCRIPTS):
        return "unspaced"
    return "letter" if category[0] == "L" else "symbol"


def table() -> str:
    runs: list[tuple[int, str, int]] = []
    folds: dict[str, str] = {}
    for code in range(sys.maxunicode + 1):
        char = chr(code)
        traits = _kind(char), unicodedata.combining(char)
        if not runs or runs[-1][1:] != traits:
            runs.append((code, *traits))
        folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", char).casefold())
        if folded != char and code not in _HANGUL:
            folds[char] = folded
    content = {"unicode": unicodedata.unidata_version, "runs": runs, "folds": folds}
    return json.dumps(content, separators=(",", ":")) + "\n"


if __name__ == "__main__":
    sys.stdout.write(table())
