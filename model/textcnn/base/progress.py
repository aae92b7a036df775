"""What a long job tells whoever is watching: a progress bar, a notebook or a tracker."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

Phase = Literal["teacher", "training", "word vectors", "fine-tuning", "refitting"]


@dataclass(frozen=True)
class Note:
    """Something that the user should know, such as which columns were read."""

    text: str


@dataclass(frozen=True)
class Epoch:
    """One pass over the training rows has ended."""

    phase: Phase
    number: int
    most: int
    train_loss: float
    validation_loss: float | None = None
    validation_accuracy: float | None = None


@dataclass(frozen=True)
class Download:
    """Another part of a file has arrived."""

    name: str
    done: int  # bytes
    size: int


@dataclass(frozen=True)
class Advance:
    """More of the texts of a long job are done."""

    job: Literal["embedding", "labelling"]
    done: int
    total: int


Event = Note | Epoch | Download | Advance
OnProgress = Callable[[Event], None]


def ignore(_: Event) -> None:
    """The callback for when nobody is watching."""


def print_notes(event: Event) -> None:
    """The callback for scripts and notebooks: notes go to standard error."""
    if isinstance(event, Note):
        print(event.text, file=sys.stderr)


def tell(on_progress: OnProgress, notes: Iterable[str]) -> None:
    for text in notes:
        on_progress(Note(text))
