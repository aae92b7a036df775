"""A model's answer for one text."""

from dataclasses import dataclass
from typing import Any, Literal

from textcnn.base.display import Block, Displayable, Grid, Line, percent

_CLASSES_SHOWN = 10


@dataclass(frozen=True)
class Prediction(Displayable):
    """The label of a text, and whether the model's thresholds accept it.

    Attributes:
        label: The class, or None if the model knows nothing in the text.
        probabilities: The calibrated probability of every class.
        decision: `accept`, or `review` if a person should look at the text.
        reason: Why it is to be reviewed, such as `low_confidence`. None if it is accepted.
        oov_rate: The share of the text's tokens that the model does not know.
    """

    label: str | None
    probabilities: dict[str, float]
    decision: Literal["accept", "review"]
    reason: str | None
    oov_rate: float

    @property
    def labels(self) -> list[str]:
        """The label in a list, which is empty if there is none."""
        return [] if self.label is None else [self.label]

    @property
    def confidence(self) -> float | None:
        """The probability of the label."""
        return None if self.label is None else self.probabilities[self.label]

    def as_dict(self) -> dict[str, Any]:
        """What `textcnn predict --json` prints."""
        return dict(vars(self))

    def blocks(self) -> list[Block]:
        ranked = sorted(self.probabilities.items(), key=lambda pair: -pair[1])[:_CLASSES_SHOWN]
        reason = f" ({self.reason})" if self.reason else ""
        return [
            Line(f"{self.label or 'No label'}: {self.decision}{reason}", "heading"),
            Grid(["class", "probability"], [(name, percent(p)) for name, p in ranked], [1]),
        ]
