"""Taking a caller's texts, whatever holds them, and cutting them into chunks of bounded size."""

from collections.abc import Iterable, Iterator, KeysView, Mapping, Set
from os import PathLike
from typing import Any

_CHUNK_TEXTS = 2048
_CHUNK_CHARACTERS = 1 << 18  # Folding can make each of them 18.


def as_text_list(texts: Iterable[Any]) -> list[Any]:
    """Refuse whatever iterates as something other than its texts, in their order."""
    kind = type(texts).__name__
    if isinstance(texts, str | bytes):
        raise TypeError("Expected a list of texts, not one string: write [text].")
    if isinstance(texts, PathLike):
        raise TypeError("Expected a list of texts, not a path. For a file: textcnn predict --file")
    if isinstance(texts, Mapping):
        raise TypeError(
            f"Expected a list of texts, not a {kind}, which would give its keys. Pass the texts "
            'themselves, as in data["text"] or list(data.values()).'
        )
    if isinstance(texts, Set) and not isinstance(texts, KeysView):
        raise TypeError(
            f"Expected a list of texts, not a {kind}, which has no order to match the answers "
            "with. Make a list first, as in sorted(texts)."
        )
    if len(getattr(texts, "shape", ())) > 1:
        raise TypeError(
            f"Expected a list of texts, not a {kind} of rows and columns. Pass one column, as in "
            'df["text"] or array[:, 0].'
        )
    return list(texts.to_pylist() if hasattr(texts, "to_pylist") else texts)


def is_null(value: object) -> bool:
    """None, NaN, or pandas' NA and NaT."""
    return not isinstance(value, str) and str(value) in ("None", "nan", "<NA>", "NaT")


def with_nulls_empty(texts: list[Any]) -> list[str]:
    for position, text in enumerate(texts):
        if not (isinstance(text, str) or is_null(text)):
            raise TypeError(f"Text {position} is {type(text).__name__}, not str.") from None
    return [text if isinstance(text, str) else "" for text in texts]


def chunks(texts: list[str]) -> Iterator[slice]:
    """Consecutive parts of `texts`. A text that is longer than a whole chunk comes alone."""
    start = 0
    count = _CHUNK_TEXTS
    while start < len(texts):
        count = min(2 * count, _CHUNK_TEXTS)
        while count > 1 and sum(map(len, texts[start : start + count])) > _CHUNK_CHARACTERS:
            count //= 2
        yield slice(start, start + count)
        start += count
