"""Quoting texts so that the quoted part shows what it is an example of."""

from collections.abc import Callable, Iterable, Sequence

from textcnn.text.damage import DAMAGE, damage_flags
from textcnn.text.fields import readable
from textcnn.traffic.record import STORED_CHARACTERS

_LENGTH = 120
_COUNT = 3
_MOST_TRIED = 300


def fault_examples(texts: Iterable[str], name: str, shown_at: str) -> list[str]:
    if name in DAMAGE:
        return _quoted(texts, lambda part: bool(damage_flags(part) >> DAMAGE.index(name) & 1))
    if shown_at == "end":  # The log does not hold the end of a long text.
        whole = (text.strip() for text in texts if len(text) < STORED_CHARACTERS)
        return _first("…" * (len(text) > _LENGTH) + text[-_LENGTH:] for text in whole)
    return _quoted(texts, lambda _: True)


def phrase_examples(texts: Iterable[str], phrases: Sequence[str]) -> list[str]:
    holders = (text for text in texts if any(phrase in text for phrase in phrases))
    return _quoted(holders, lambda part: any(phrase in part for phrase in phrases))


def _quoted(texts: Iterable[str], shows: Callable[[str], bool]) -> list[str]:
    def excerpt(text: str) -> str:
        for start in range(0, len(text), _LENGTH // 2):
            if shows(part := text[start : start + _LENGTH]):
                return "…" * (start > 0) + part + "…" * (start + _LENGTH < len(text))
        return ""  # What showed it was masked, or was not stored.

    return _first(map(excerpt, texts))


def _first(excerpts: Iterable[str]) -> list[str]:
    chosen: dict[str, None] = {}
    for _, excerpt in zip(range(_MOST_TRIED), excerpts, strict=False):
        if excerpt.strip():
            chosen[readable(excerpt)] = None
        if len(chosen) == _COUNT:
            break
    return list(chosen)
