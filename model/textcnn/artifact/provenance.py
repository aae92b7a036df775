"""The section that says where a model came from. It names no time and no machine."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Parameter = bool | int | float | str | tuple[int | str, ...] | None


@dataclass(frozen=True)
class Origin:
    """What training started from."""

    textcnn_version: str
    code_revision: str | None  # of textcnn. The user's would give equal weights two versions.
    data_revision: str | None
    data_hash: str
    rows: int
    parameters: Mapping[str, Parameter]  # the `train` settings
    device: str
    parent: str | None  # the version of the model that it continued from
    text_column: str | None = None  # if the user had to name it
    descriptions: Mapping[str, str] | None = None  # of the classes that the user described


@dataclass(frozen=True)
class Pruning:
    """What meeting the size budget cost, on the validation rows."""

    macro_f1_before: float
    macro_f1_after: float


@dataclass(frozen=True)
class TrainingOutcome:
    best_epoch: int
    head_weights: Mapping[str, float]
    validated_by: Literal["time", "groups"] | None = None  # Format 1 did not record it.
    pruning: Pruning | None = None
    teacher_macro_f1: float | None = None
    model_labelled_rows: int | None = None  # that it learnt from, if there were any
    assumed_accuracy: float | None = None  # which it is calibrated to, for want of labels


@dataclass(frozen=True)
class Validation:
    """The figures on the held-out rows, from before the model was refitted with them.

    They count only the rows that are evidence, and are None if no row is.
    """

    rows: int
    accuracy: float | None
    macro_f1: float | None
    baseline_macro_f1: float | None
    quantisation_loss: float  # in points of macro-F1
    folds: int  # how many models the rows were held out from, each from one
    fitted_rows: int  # how many rows the first of those learnt from
    macro_f1_interval: tuple[float, ...]  # 95%. Format 1 did not record it.
    set_aside: Mapping[str, int] | None = None  # rows, for each reason. None before format 3.
    is_traffic: bool | None = None  # whether the rows were all drawn from traffic at random


@dataclass(frozen=True)
class Provenance:
    origin: Origin
    outcome: TrainingOutcome
    validation: Validation
