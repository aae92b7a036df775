"""What a model holds and where it came from."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from textcnn.artifact.model_file import ModelFile
from textcnn.artifact.provenance import Provenance, Validation
from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.labels.policy import Policy
from textcnn.labels.rules import Rule
from textcnn.text.vocabulary import RESERVED

_FEW_ROWS = 100


@dataclass(frozen=True)
class ModelInfo(Displayable):
    version: str
    base_version: str
    format_version: int
    bytes: int
    task: str
    labels: list[str]
    out_of_scope: str | None  # the one of those that means none of the others
    cutoffs: dict[str, float]  # if a text may have several labels
    fields: list[str]
    vocabulary: int  # how many tokens have an embedding
    codes: list[str]  # long numbers that it keeps as tokens, and does not mask
    widths: list[int]
    filters: int
    ngrams: int
    words: int  # in its lexicon
    word_vectors: int  # which those words share; 0 unless it was trained with --pretrained
    policy: Policy
    rules: tuple[Rule, ...]
    provenance: Provenance | None

    @classmethod
    def of(cls, file: ModelFile) -> "ModelInfo":
        model = file.model
        return cls(
            file.version,
            file.base_version,
            file.format_version,
            len(file.content),
            model.labels.task_name,
            list(model.labels.names),
            model.labels.out_of_scope,
            dict(zip(model.labels.names, model.labels.cutoffs, strict=False)),
            list(model.text.fields),
            len(model.text.vocabulary),
            list(model.text.rules.codes or ()),
            list(model.network.widths),
            model.network.filters.shape[1],
            len(model.ngrams.keys),
            len(model.words.keys) if model.words else 0,
            len(model.words.network.embedding) - len(RESERVED)
            if model.words and model.words.network
            else 0,
            model.policy,
            model.rules,
            model.record.provenance if model.record else None,
        )

    def as_dict(self) -> dict[str, Any]:
        """What `textcnn info --json` prints."""
        entries = {name: value for name, value in vars(self).items() if name != "provenance"}
        entries["policy"] = self.policy.as_dict() if self.policy.targets else None
        entries["rules"] = list(map(vars, self.rules))
        entries["targets"] = self.policy.targets.as_dict()
        entries["rests_on"] = self.policy.rests_on and vars(self.policy.rests_on)
        if self.provenance:
            stored = dataclasses.asdict(self.provenance)
            entries |= {**stored["origin"], **stored["outcome"], "validation": stored["validation"]}
        return entries

    def blocks(self) -> list[Block]:
        rows = [
            (name.replace("_", " "), _plain(value))
            for name, value in (self.as_dict() | {"rules": len(self.rules)}).items()
        ]
        basis = self.policy.rests_on
        return [Grid(["", ""], rows), *([Line(str(basis))] if basis else [])]

    def summary(self) -> list[Block]:
        """The short form, for a model that was just trained."""
        size = f"{self.bytes / 1e6:.2f} MB"
        lines = [Line(f"Model {self.version}: {size}, {len(self.labels)} classes.", "heading")]
        if not self.provenance:
            return [*lines]
        pruning = self.provenance.outcome.pruning
        if taught := self.provenance.outcome.model_labelled_rows:
            lines.append(
                Line(f"It learnt from {taught:,} model-labelled rows, which measure nothing.")
            )
        lines += self._held_out_figures(self.provenance.validation)
        if targets := self.policy.targets.as_dict():
            lines.append(Line(f"Its thresholds are for these targets: {_plain(targets)}."))
            lines.append(Line(str(self.policy.rests_on)))
        if self.out_of_scope:
            lines.append(Line(f"A text of '{self.out_of_scope}' goes to review, as out of scope."))
        if self.rules:
            lines.append(
                Line(f"It has {len(self.rules):,} rule(s), which those figures leave out.")
            )
        if pruning:
            before = percent(pruning.macro_f1_before)
            after = percent(pruning.macro_f1_after)
            lines.append(
                Line(f"Pruning to the size budget took macro-F1 from {before} to {after}.")
            )
        return [*lines]

    def _held_out_figures(self, validation: Validation) -> Iterator[Line]:
        if aside := sum((validation.set_aside or {}).values()):
            yield Line(
                f"{aside:,} row(s) were set aside from measuring, as picked, labelled by a model, "
                "or near-copies of training rows."
            )
        if not validation.rows:
            yield Line(
                "Its accuracy is unmeasured. About 100 random rows that people label would measure "
                "it to within 10 points: `textcnn review MODEL DATA --random 100` draws them."
            )
            return
        right = "accuracy" if self.task == "single" else "all labels right"
        interval = " to ".join(map(percent, validation.macro_f1_interval))
        interval = interval and f"95% interval {interval}; "
        how = f", by {validation.folds}-fold cross-validation" if validation.folds > 1 else ""
        rows = "random texts from traffic" if validation.is_traffic else "held-out rows"
        yield Line(
            f"On {validation.rows:,} {rows}{how}: {right} {percent(validation.accuracy)}, "
            f"macro-F1 {percent(validation.macro_f1)} "
            f"({interval}linear baseline {percent(validation.baseline_macro_f1)})."
        )
        if validation.rows < _FEW_ROWS:
            yield Line("So few rows give only a rough figure.")


def _plain(value: object) -> str:
    if isinstance(value, Mapping):
        stated = ((key, inner) for key, inner in value.items() if inner not in (None, {}))
        return ", ".join(f"{key}={_plain(inner)}" for key, inner in stated) or "-"
    if isinstance(value, list | tuple):
        return " ".join(map(_plain, value)) or "-"
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
