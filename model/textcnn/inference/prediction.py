"""A model's answer for one text."""

from dataclasses import dataclass
from typing import Any, Literal

from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.inference.engine import LABEL_COUNT, Answers, Engine
from textcnn.labels.decision import Scores

_CLASSES_SHOWN = 10


@dataclass(frozen=True)
class Prediction(Displayable):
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
        return dict(vars(self))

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


def prediction_from(document: dict[str, Any]) -> Prediction:
    """Undo `as_dict`."""
    return (TreePrediction if "parents" in document else Prediction)(**document)


def predictions_of(engine: Engine, answers: Answers) -> list[Prediction]:
    names = engine.labels
    parents = engine.parents
    reasons = (None, *engine.reasons[1:])
    most = answers.decisions[:, LABEL_COUNT].max(initial=0)
    predictions: list[Prediction] = []
    for (reason, rule, parent, count, tokens, unknown), numbers, row in zip(
        answers.decisions.tolist(),
        answers.labels[:, :most].tolist(),
        answers.probabilities.tolist(),
        strict=True,
    ):
        common: tuple[Any, ...] = (
            names[numbers[0]] if count else None,
            dict(zip(names, row, strict=False)),
            "review" if reason else "accept",
            reasons[reason],
            unknown / (tokens or 1),
            [names[number] for number in numbers[:count]],
            engine.rules[rule] if rule >= 0 else None,
        )
        if parents:
            of_parents = dict(zip(parents, row[len(names) :], strict=True))
            common += (of_parents, parents[parent] if parent >= 0 else None)
        predictions.append((TreePrediction if parents else Prediction)(*common))
    return predictions


def decided(engine: Engine, scores: Scores) -> list[Prediction]:
    """The predictions for texts whose scores are at hand."""
    return predictions_of(engine, engine.decide(*scores))
