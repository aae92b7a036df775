"""How each row came by its label, as far as its file says. That decides whether it may measure."""

import re
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from textcnn.base.arrays import AnyArray, Bools1d
from textcnn.data.table import Row, Table, cell_text
from textcnn.errors import DataError
from textcnn.labels.names import label_key

PICKED_FOR = "picked_for"  # why the row was chosen for labelling
LABELLED_BY = "labelled_by"
SAMPLING_WEIGHT = "sampling_weight"  # how much of the traffic a random row stands for
TIMES_SAMPLED = "times_sampled"  # if a text was drawn more than once
RANDOM = "random"
SPOT_CHECK = "spot_check"
CORRECTION = "correction"
MODEL = "model"
PREDICTED_LABEL = "predicted_label"
ENOUGH_TRAFFIC = 100  # random rows
_COLUMNS = ("pickedfor", "labelledby", "labeledby", "samplingweight", "timessampled")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}$")  # or a decimal comma
_MODELS = (MODEL, "llm", "teacher", "模型", "大模型")
_NOT_PICKED = ("", "0", "no", "false", "否")
_AT_RANDOM = (RANDOM, "随机", "随机抽样", SPOT_CHECK, "spotcheck", "抽检")
# The columns of a review workbook that hold the model's answer, and why a row is there
_OF_REVIEW = (("suggestion", "why"), ("建议", "入选原因"))


class LabelOrigin(IntEnum):
    UNMARKED = 0  # taken to be a person's label for an ordinary row
    RANDOM = 1  # a person's, for a text that was drawn by chance from the traffic
    PICKED = 2  # a person's, for a row that was chosen for being wrong or doubtful
    MODEL = 3


def has_enough_traffic(origins: AnyArray) -> bool:
    return bool((origins == LabelOrigin.RANDOM).sum() >= ENOUGH_TRAFFIC)


def may_measure(origins: AnyArray) -> Bools1d:
    """Return which rows may measure a model: the random ones alone, once there are enough."""
    others = [] if has_enough_traffic(origins) else [LabelOrigin.UNMARKED]
    return np.isin(origins, [LabelOrigin.RANDOM, *others])


def is_origin_column(name: str) -> bool:
    return label_key(name).replace("_", "") in _COLUMNS


@dataclass(frozen=True)
class OriginColumns:
    picked_for: int | None
    labelled_by: int | None
    holds_model_answers: bool  # whether the label column itself is a model's output
    weight: int | None = None
    copies: int | None = None

    @classmethod
    def of(cls, table: Table, label_places: tuple[int, ...]) -> "OriginColumns":
        places = {label_key(x).replace("_", ""): at for at, x in enumerate(table.columns)}
        picked_for = places.get("pickedfor")
        answers = [at for at, x in enumerate(table.columns) if x.startswith(PREDICTED_LABEL)]
        if "measuredby" in places:  # a traffic log
            answers += [places[name] for name in ("label", "labels") if name in places]
        for suggestion, why in _OF_REVIEW:
            if suggestion in places and why in places:
                answers.append(places[suggestion])
                picked_for = places[why]
        labelled_by = places.get("labelledby", places.get("labeledby"))
        holds_model_answers = not set(answers).isdisjoint(label_places)
        sampling = places.get("samplingweight"), places.get("timessampled")
        return cls(picked_for, labelled_by, holds_model_answers, *sampling)

    def reason(self, row: Row) -> str:
        return _word(row, self.picked_for)

    def read(self, row: Row) -> LabelOrigin:
        labeller = _word(row, self.labelled_by).partition(":")[0]
        if self.holds_model_answers or labeller in _MODELS:
            return LabelOrigin.MODEL
        reason = self.reason(row)
        if reason in _NOT_PICKED:
            return LabelOrigin.UNMARKED
        return LabelOrigin.RANDOM if reason in _AT_RANDOM else LabelOrigin.PICKED

    def read_sampling(self, row: Row, name: str) -> tuple[float, float]:
        """Return the row's weight, and how often it was sampled. `name` is that of the file."""
        return (
            _positive_number(row, self.weight, f"{SAMPLING_WEIGHT} of {name}"),
            _positive_number(row, self.copies, f"{TIMES_SAMPLED} of {name}"),
        )


def _positive_number(row: Row, place: int | None, column: str) -> float:
    cell = _word(row, place) or "1"
    with suppress(ValueError):
        if 1e-7 <= (number := float(cell.replace(",", "."))) <= 1e7 and not _THOUSANDS.match(cell):
            return number
    raise DataError(
        f"Row {row.number} has '{cell[:40]}' in the column {column}. Write a positive number up to "
        "10000000, such as 0.25 or 1500, or leave it blank for 1."
    )


def only_model_answers(name: str) -> DataError:
    return DataError(
        f"The labels of {name} are a model's own answers, so they cannot show whether it is right. "
        "Bring rows that people have labelled. To get some from traffic, run `textcnn review`, "
        "have the workbook answered, and `textcnn merge` it."
    )


def origin_cells(origin: int) -> dict[str, str]:
    """What a record needs, to be read back with this origin."""
    marks: dict[int, dict[str, str]] = {
        LabelOrigin.RANDOM: {PICKED_FOR: RANDOM},
        LabelOrigin.PICKED: {PICKED_FOR: "review"},
        LabelOrigin.MODEL: {LABELLED_BY: MODEL},
    }
    return marks.get(origin, {})


def _word(row: Row, place: int | None) -> str:
    return "" if place is None else label_key(cell_text(row.cells[place]))
