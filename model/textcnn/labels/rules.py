"""Phrases that overrule the model: they force a label, or send the text to a person."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    phrase: str
    equals: bool  # whether the phrase must be the whole text, and not only occur in it
    label: str | None
    review: bool
