"""When two labels, or two column names, are the same to a person."""

import unicodedata
from collections.abc import Sequence

from textcnn.errors import SettingsError


def label_key(label: str) -> str:
    """Labels with the same key differ only in spaces, width or case."""
    folded = unicodedata.normalize("NFKC", label).casefold()
    return "".join(c for c in folded if not c.isspace() and unicodedata.category(c) != "Cf")


def label_index(labels: Sequence[str], name: str) -> int:
    """Where a label that the user typed stands among a model's labels."""
    keys = [label_key(label) for label in labels]
    if label_key(name) not in keys:
        raise SettingsError(f"There is no class '{name}'. The classes are {', '.join(labels)}.")
    return keys.index(label_key(name))
