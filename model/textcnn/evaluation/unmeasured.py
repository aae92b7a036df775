"""What `evaluate` gives when none of its rows may measure the model."""

from dataclasses import dataclass
from typing import Any

from textcnn.base.display import Block, Displayable, Line
from textcnn.base.wording import Sentence
from textcnn.data.dataset import Dataset
from textcnn.evaluation.evidence import SetAside, reasons_for
from textcnn.inference.classifier import Classifier


@dataclass(frozen=True, eq=False, repr=False)
class Unmeasured(Displayable):
    classifier: Classifier
    data: Dataset
    set_aside: SetAside

    accuracy = macro_f1 = micro_f1 = None

    def __repr__(self) -> str:
        return f"<Unmeasured: all {len(self.data):,} rows were set aside>"

    @property
    def caveats(self) -> list[Sentence]:
        return [*reasons_for(self.set_aside), Sentence("unmeasured")]

    @property
    def notes(self) -> list[str]:
        return [caveat.in_language("en") for caveat in self.caveats]

    def headline(self) -> dict[str, Any]:
        return {
            "rows": 0,
            "groups": 0,
            **dict.fromkeys(("accuracy", "macro_f1", "micro_f1")),
            "rows_seen_in_training": self.set_aside["trained_on"],
            "set_aside": self.set_aside,
        }

    def as_dict(self) -> dict[str, Any]:
        return self.headline() | {"model_version": self.classifier.version, "per_class": {}}

    def blocks(self) -> list[Block]:
        return [Line(f"No figures: all {len(self.data):,} rows were set aside.", "bad")]
