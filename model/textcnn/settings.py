"""Every parameter, with its one default. `params.yaml` has the same sections."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from textcnn.base.model_names import DEFAULT_NAME
from textcnn.data.source import SIDE_FILES, DataOptions, Source
from textcnn.errors import SettingsError
from textcnn.labels.policy import Targets
from textcnn.text.shape_rules import CODE

Share = Annotated[float, Field(ge=0, lt=1)]
Target = Annotated[float, Field(gt=0, lt=1)]
Probability = Annotated[float, Field(ge=0, le=1)]
# YAML reads a column number or a label such as 1 as a number.
Name = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]


def _checked_code(code: str) -> str:
    if not CODE.fullmatch(code):
        raise ValueError("a code has seven or eight digits. Quote one that starts with 0")
    return code


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class DataSettings(Section):
    path: str = "data/demo.tsv"
    text: Name | list[Name] | None = None
    label: Name | list[Name] | None = None
    time: Name | None = None
    sheet: Name | None = None
    separator: str | None = None
    label_names: str | None = None
    class_map: str | None = None
    out_of_scope: Name | None = None
    task: Literal["single", "multi"] | None = None
    label_separator: str | None = None
    container: str | None = None
    encoding: str | None = None
    header_row: int | None = Field(default=None, ge=0)
    no_header: bool | None = None

    def reading(self, overrides: Mapping[str, Any]) -> DataOptions:
        """These options, except where `overrides` has a value other than None."""
        stated = {name: value for name, value in overrides.items() if value is not None}
        return cast(DataOptions, self.model_dump(exclude={"path"}) | stated)

    def source(self, path: Path) -> Source:
        """The file at `path`, to be read as these settings say."""
        files = {name: Path(value) for name, value in self.side_files().items()}
        return Source(path, **self.reading(files))

    def side_files(self) -> dict[str, str]:
        """The small files that say what the labels mean, by the name of their option."""
        return self.model_dump(include=set(SIDE_FILES), exclude_none=True)


class PrepareSettings(Section):
    test_share: Target = 0.2


class TrainSettings(Section):
    preset: Literal["default", "classic"] = "default"
    seed: int = Field(default=0, ge=0, lt=2**32)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    validation_share: Target = 0.15
    min_freq: int = Field(default=2, ge=1)
    max_vocabulary: int = Field(default=50_000, ge=3)
    context_dim: int = Field(default=256, ge=0, le=1024)
    embedding_dim: int = Field(default=64, ge=1, le=1024)
    widths: tuple[Annotated[int, Field(ge=1, le=16)], ...] = Field(default=(1, 2, 3), min_length=1)
    filters: int = Field(default=128, ge=1, le=2048)
    dropout: Share = 0.0
    token_dropout: Share = 0.0
    label_smoothing: Share = 0.05
    adversarial: float = Field(default=0.1, ge=0, le=1)
    average_epochs: float = Field(default=0.7, ge=0)
    imbalance: Literal["weights", "sampling", "none"] = "weights"
    batch_size: int | None = Field(default=None, ge=1)
    learning_rate: float = Field(default=0.007, gt=0, le=1)
    weight_decay: float = Field(default=0.3, ge=0, le=1)
    warmup_steps: int = Field(default=30, ge=0)
    clip_norm: float = Field(default=1.0, gt=0)
    max_epochs: int = Field(default=50, ge=1)
    patience: int = Field(default=2, ge=1)
    min_delta: float = Field(default=0.004, ge=0)
    ngram_head: bool = True
    refit: bool = True
    max_size: ByteSize = ByteSize(3_000_000)
    pretrained: str | None = None
    teacher: str | None = None
    unlabelled: str | None = None
    classes: str | None = None
    start_from: str | None = None
    codes: tuple[Annotated[Name, AfterValidator(_checked_code)], ...] = ()

    @property
    def has_teacher(self) -> bool:
        return bool(self.teacher or self.unlabelled or self.classes)

    @model_validator(mode="before")
    @classmethod
    def _leave_nulls_to_the_preset(cls, values: Any) -> Any:
        if not isinstance(values, Mapping):
            return values
        return {name: x for name, x in values.items() if x is not None or name not in CLASSIC}


class ExportSettings(Section):
    max_quantisation_loss: float = Field(default=0.5, ge=0)
    precision: Target | None = None
    recall: dict[Name, Target] = {}
    threshold: dict[Name, Probability] = {}
    keep_in_scope: Annotated[float, Field(gt=0, le=1)] | None = None
    keep_targets: bool = True
    rules: str | None = None
    keep_rules: bool = True

    @property
    def targets(self) -> Targets:
        return Targets(self.precision, self.recall, self.threshold, self.keep_in_scope)


class EvaluateSettings(Section):
    language: Literal["auto", "en", "zh"] = "auto"
    learning_curve: bool = False


class GateSettings(Section):
    floor: Probability = 0.5
    max_automation_loss: float = Field(default=5, ge=0, le=100)  # in points
    protect: dict[Name, Probability] = {}
    must_pass: dict[Name, Name | tuple[Name, ...]] = {}
    allow_label_removal: bool = False
    allow_dropped_targets: bool = False
    allow_dropped_rules: bool = False
    registry: str = "registry"


class DeploySettings(Section):
    name: Name = DEFAULT_NAME


class DriftSettings(Section):
    path: str = "data/prepared/test.jsonl"
    text: Name | list[Name] | None = None
    time: Name | None = None
    by: Literal["day", "week"] | None = None
    timezone: Name | None = None
    last_days: Annotated[float, Field(gt=0, le=36_500)] | None = None


class Settings(Section):
    data: DataSettings = DataSettings()
    prepare: PrepareSettings = PrepareSettings()
    train: TrainSettings = TrainSettings()
    export: ExportSettings = ExportSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    gate: GateSettings = GateSettings()
    deploy: DeploySettings = DeploySettings()
    drift: DriftSettings = DriftSettings()


CLASSIC: Mapping[str, Any] = {
    "context_dim": 0,
    "embedding_dim": 128,
    "widths": (3, 4, 5),
    "filters": 256,
    "dropout": 0.5,
    "label_smoothing": 0.0,
    "adversarial": 0.0,
    "average_epochs": 0.0,
    "batch_size": 64,
    "warmup_steps": 100,
    "learning_rate": 0.001,
    "weight_decay": 0.0,
    "patience": 5,
    "min_delta": 1e-4,
    "ngram_head": False,
    "refit": False,
    "max_size": "20MB",
}


def load_settings(
    path: Path | None = None, overrides: Sequence[str] = (), **sections: Mapping[str, Any]
) -> Settings:
    """Start from the defaults, and apply the preset, the file, `overrides` and `sections` in turn.

    An override is written as `train.seed=1`, and a section as `train={"seed": 1}`.
    """
    stated = _validate(_read(path) if path else {}, str(path)).model_dump(exclude_unset=True)
    for override in overrides:
        key, equals, value = override.partition("=")
        section, dot, name = key.strip().partition(".")
        if not (equals and dot):
            raise SettingsError(f"Cannot read '{override}': write it as in train.seed=1.")
        stated.setdefault(section, {})[name] = _parse(value, f"'{override}'")
    for section, values in sections.items():
        stated.setdefault(section, {}).update(values)
    return _with_preset(stated)


def changed_settings(
    start: Settings | str | PathLike[str] | None, **sections: Mapping[str, Any]
) -> Settings:
    """`start`, or the params file there, with values that a Python caller gave."""
    plain = {
        section: {name: str(x) if isinstance(x, PathLike) else x for name, x in values.items()}
        for section, values in sections.items()
    }
    if not isinstance(start, Settings):
        return load_settings(Path(start) if start else None, (), **plain)
    stated = start.model_dump(exclude_unset=True)
    return _with_preset(stated | {name: stated.get(name, {}) | x for name, x in plain.items()})


def settings_from_json(text: str) -> Settings:
    """As a pipeline passes them. Every value given counts."""
    try:
        return _with_preset(dict(json.loads(text or "{}")))
    except (ValueError, TypeError, AttributeError) as error:
        raise SettingsError(f"The settings are not a JSON object of sections: {error}.") from error


def train_settings(stated: Mapping[str, Any]) -> TrainSettings:
    return _with_preset({"train": stated}).train


def _with_preset(stated: dict[str, Any]) -> Settings:
    if stated.get("train", {}).get("preset") == "classic":
        chosen = {name: x for name, x in stated["train"].items() if x is not None}
        stated = {**stated, "train": {**CLASSIC, **chosen}}
    return _validate(stated, "The settings")


def _read(path: Path) -> Any:
    try:
        return _parse(path.read_bytes(), str(path)) or {}
    except OSError as error:
        raise SettingsError(f"Cannot read the parameters in {path}: {error.strerror}.") from error


def _parse(source: str | bytes, place: str) -> Any:
    try:
        return yaml.safe_load(source)
    except (yaml.YAMLError, RecursionError) as error:
        raise SettingsError(f"{place} is not valid UTF-8 YAML: {error}") from error


def _validate(values: Any, place: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(_describe(problem) for problem in error.errors())
        raise SettingsError(f"{place}: {problems}. See docs/settings.md.") from error


def _describe(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] != "extra_forbidden":
        return f"{key or 'the file'} is {str(problem['input'])[:60]}, but {problem['msg'].lower()}"
    parent = getattr(Settings(), problem["loc"][0]) if len(problem["loc"]) > 1 else Settings()
    return f"{key} is not a setting (choose from {', '.join(type(parent).model_fields)})"
