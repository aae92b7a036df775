"""What training tells a progress bar or an experiment tracker."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Epoch:
    phase: str  # teacher, training, fine-tuning or refitting
    number: int
    most: int
    train_loss: float
    validation_loss: float | None = None
    validation_accuracy: float | None = None


OnEpoch = Callable[[Epoch], None]


def ignore(_: Epoch) -> None:
    """The callback for when nobody is watching."""
