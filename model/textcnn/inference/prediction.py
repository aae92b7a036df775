"""A model's answer for one text."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import repeat
from typing import Any, Literal

from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.inference.answers import FIRST_LABEL, Answers

_CLASSES_SHOWN = 10


class _InAnswers:
    """Where a prediction finds the values that it was not given: see the end of this file."""

    __slots__ = ("_place",)
    _place: tuple[Answers, int]


@dataclass(frozen=True)
class Prediction(_InAnswers, Displayable):
    """The label of a text, and whether the model's thresholds accept it.

    Attributes:
        label: The class, or the first of `labels`. None if there is none.
        probabilities: The calibrated probability of every class.
        decision: `accept`, or `review` if a person should look at the text.
        reason: Why it is to be reviewed, such as `low_confidence`. None if it is accepted.
        oov_rate: The share of the text's tokens that the model does not know.
        labels: All of its classes, the most probable first.
        rule: The phrase of the rule that applied, if one did.
    """

    label: str | None
    probabilities: dict[str, float]
    decision: Literal["accept", "review"]
    reason: str | None
    oov_rate: float
    labels: list[str]
    rule: str | None

    @property
    def confidence(self) -> float | None:
        """The probability of the label."""
        return None if self.label is None else self.probabilities[self.label]

    def as_dict(self) -> dict[str, Any]:
        """What `textcnn predict --json` prints."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """A copy has its own values, and not the other texts' answers."""
        return type(self), tuple(self.as_dict().values())

    def blocks(self) -> list[Block]:
        ranked = sorted(self.probabilities.items(), key=lambda pair: -pair[1])[:_CLASSES_SHOWN]
        reason = f" ({self.reason})" if self.reason else ""
        reason += f", by the rule '{self.rule}'" if self.rule else ""
        return [
            Line(f"{', '.join(self.labels) or 'No label'}: {self.decision}{reason}", "heading"),
            Grid(["class", "probability"], [(name, percent(p)) for name, p in ranked], [1]),
        ]


@dataclass(frozen=True)
class TreePrediction(Prediction):
    """The answer of a model whose labels are paths in a tree.

    Attributes:
        parents: The probability of each node that has children.
        sure_parent: If `reason` is `unsure_leaf`, the node that the text can be routed by.
    """

    parents: dict[str, float]
    sure_parent: str | None


# A dict and a list for each text would take longer than the model does. So `predictions_in` makes
# empty objects that know only their place, and a value is looked up when it is first read.

_new = object.__new__
_set_place = vars(_InAnswers)["_place"].__set__


def predictions_in(answers: Answers) -> list[Prediction]:
    kind = TreePrediction if answers.names.parents else Prediction
    if (count := len(answers.rows)) == 1:
        _set_place(only := _new(kind), (answers, 0))
        return [only]
    predictions = list(map(_new, repeat(kind, count)))
    deque(map(_set_place, predictions, zip(repeat(answers), range(count))), maxlen=0)
    return predictions


class _LookedUp:
    """As `cached_property`, but without its lock."""

    def __init__(self, name: str, read: Callable[[Answers, int], Any] | None = None) -> None:
        self._name = name
        self._read = read or (lambda answers, row: getattr(answers, name)[row])

    def __get__(self, prediction: Prediction | None, _: type) -> Any:
        if prediction is None:
            return self
        value = self._read(*prediction._place)
        if type(value) is dict:  # Any other value is at hand the next time too.
            vars(prediction)[self._name] = value
        return value


def _label(answers: Answers, row: int) -> str | None:
    """Most callers read only this, and often of one text, so it needs no column."""
    number = int(answers.rows.item(row, FIRST_LABEL))
    return answers.names.labels[number] if number >= 0 else None


def _probabilities(answers: Answers, row: int) -> dict[str, float]:
    return dict(zip(answers.names.labels, answers.class_probabilities[row].tolist(), strict=True))


def _parents(answers: Answers, row: int) -> dict[str, float]:
    return dict(zip(answers.names.parents, answers.parent_probabilities[row].tolist(), strict=True))


_READERS = {"label": _label, "probabilities": _probabilities, "parents": _parents}
for _name in TreePrediction.__dataclass_fields__:
    _owner = Prediction if _name in Prediction.__dataclass_fields__ else TreePrediction
    setattr(_owner, _name, _LookedUp(_name, _READERS.get(_name)))
