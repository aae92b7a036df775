"""When two labels, or two column names, are the same to a person."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

ClassNames = tuple[str, ...]
Label = str | ClassNames  # a row's one class, or all of its classes


NO_LABEL = "(none)"  # how a person says that no label applies


def means_no_label(name: str) -> bool:
    """Return whether this is NO_LABEL, in English or in Chinese."""
    return label_key(name) in (NO_LABEL, "(无)")


def names_of(label: Label) -> ClassNames:
    return label if isinstance(label, tuple) else (label,) if label else ()


def written(label: Label) -> str:
    """For a person to read."""
    return ", ".join(names_of(label))


def same_label(first: Label, second: Label) -> bool:
    return set(map(label_key, names_of(first))) == set(map(label_key, names_of(second)))


@lru_cache(maxsize=10_000)
def label_key(label: str) -> str:
    """Labels with the same key differ only in spaces, width or case."""
    folded = unicodedata.normalize("NFKC", label).casefold()
    return "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Cf")


def class_key(name: str) -> str:
    """As `label_key`, but pandas also writes the class 1 as 1.0."""
    whole, point, fraction = (key := label_key(name)).partition(".")
    return whole if point and whole.lstrip("-").isdecimal() and set(fraction) == {"0"} else key


def distinct_labels(labels: Iterable[str]) -> list[str]:
    """Every label once, in its first spelling and in order of first appearance."""
    first: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        first.setdefault(label_key(label), label)
    return list(first.values())
