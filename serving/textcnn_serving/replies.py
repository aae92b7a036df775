"""Answers as the two protocols send them: v1's JSON objects, and v2's tensors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import orjson

from textcnn.base.json_rows import RowForm, slot
from textcnn.inference.answers import OOV_RATE, AnswerNames, Answers
from textcnn.inference.prediction import Prediction, TreePrediction
from textcnn.traffic.ids import Ids


class Tensor(NamedTuple):
    name: str
    datatype: str
    shape: list[int]
    data: Any  # a list of strings, or a flat array


class PredictionsWriter:
    """Writes what `Prediction.as_dict` would give for each text, straight from the columns."""

    def __init__(self, names: AnswerNames, version: str) -> None:
        kind = TreePrediction if names.parents else Prediction
        example = {name: slot(name) for name in kind.__dataclass_fields__}
        self._columns = [name for name in example if name not in ("probabilities", "parents")]
        example["probabilities"] = dict.fromkeys(names.labels, slot("probabilities"))
        if names.parents:
            example["parents"] = dict.fromkeys(names.parents, slot("parents"))
        example |= {name: slot(name, optional=True) for name in ("id", "spot_check")}
        self._form = RowForm(orjson.dumps(example) + b",")
        self._end = b'],"model_version":%b}' % orjson.dumps(version)

    def body(self, answers: Answers, ids: Ids) -> bytes:
        columns = {name: getattr(answers, name) for name in self._columns}
        columns["probabilities"] = answers.class_probabilities
        columns["parents"] = answers.parent_probabilities
        rows = self._form.filled(
            len(answers), columns | {"id": ids, "spot_check": answers.spot_check}
        )
        return b"".join((b'{"predictions":[', rows[:-1], self._end))


def tensors_of(answers: Answers) -> list[Tensor]:
    """A BYTES tensor has no null, so an empty string stands for it."""
    names = answers.names
    count = len(answers)
    tensors = [
        strings("label", answers.label),
        Tensor(
            "probabilities", "FP64", [count, len(names.labels)], answers.class_probabilities.ravel()
        ),
        strings("decision", answers.decision),
        strings("reason", answers.reason),
        Tensor("oov_rate", "FP64", [count], answers.rows[:, OOV_RATE].ravel()),
        strings("classes", names.labels),
        Tensor("spot_check", "BOOL", [count], np.array(answers.spot_check, np.bool_)),
    ]
    if names.takes_several:  # Tensors are not ragged, so each text has a JSON list.
        tensors.append(strings("labels", [orjson.dumps(x).decode() for x in answers.labels]))
    if names.rules:
        tensors.append(strings("rule", answers.rule))
    if names.parents:
        tensors.append(strings("sure_parent", answers.sure_parent))
    return tensors


def strings(name: str, values: Sequence[str | None]) -> Tensor:
    return Tensor(name, "BYTES", [len(values)], [value or "" for value in values])
