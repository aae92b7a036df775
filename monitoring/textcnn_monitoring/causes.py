"""Why a window is said to have drifted."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from textcnn_monitoring.wording import Bilingual, say

Kind = Literal["preprocessing", "vocabulary", "class_mix", "confidence", "promise", "new_class"]
KINDS: tuple[Kind, ...] = get_args(Kind)
CLASS_SIGNAL = "class "  # followed by the label
RECALL_SIGNAL = "recall of "


def is_from_labels(signal: str) -> bool:
    return signal in ("accuracy", "precision", "new_class") or signal.startswith(RECALL_SIGNAL)


def signal_title(signal: str) -> Bilingual:
    for prefix in (CLASS_SIGNAL, RECALL_SIGNAL):
        if signal.startswith(prefix):
            return say(f"signal_{prefix.split()[0]}", label=signal.removeprefix(prefix))
    return say(f"signal_{signal}")


@dataclass(frozen=True)
class Cause:
    kind: Kind
    name: str
    detail: str  # quotes no text
    examples: list[str] = field(default_factory=list)
    detail_in_chinese: str = ""

    @classmethod
    def of(cls, kind: Kind, name: str, detail: Bilingual, examples: Sequence[str] = ()) -> "Cause":
        return cls(kind, name, detail.en, list(examples), detail.zh)

    @property
    def said(self) -> Bilingual:
        return Bilingual(self.detail, self.detail_in_chinese)

    @property
    def is_from_labels(self) -> bool:
        return self.kind == "promise" or is_from_labels(self.name)

    def as_dict(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "detail_in_chinese"}
