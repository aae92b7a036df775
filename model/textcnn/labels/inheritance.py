"""What a model hands on to the one that replaces it."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from textcnn.labels.policy import Targets
from textcnn.labels.rules import Rule


@dataclass(frozen=True)
class Inheritance:
    targets: Targets = field(default_factory=Targets)
    rules: tuple[Rule, ...] | None = None  # An empty table is a choice, and None is not.

    def on_top_of(self, earlier: "Inheritance") -> "Inheritance":
        rules = earlier.rules if self.rules is None else self.rules
        return Inheritance(self.targets.on_top_of(earlier.targets), rules)

    def as_dict(self) -> dict[str, Any]:
        if self.rules is None:
            return dict(self.targets.as_dict())
        return {**self.targets.as_dict(), "rules": list(map(dataclasses.astuple, self.rules))}

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "Inheritance":
        targets = {name: value for name, value in document.items() if name != "rules"}
        rules = tuple(Rule(*rule) for rule in document["rules"]) if "rules" in document else None
        return cls(Targets(**targets), rules)
