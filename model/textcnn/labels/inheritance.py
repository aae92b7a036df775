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
    rules: tuple[Rule, ...] = ()

    def on_top_of(self, earlier: "Inheritance") -> "Inheritance":
        return Inheritance(self.targets.on_top_of(earlier.targets), self.rules or earlier.rules)

    def as_dict(self) -> dict[str, Any]:
        rules = {"rules": list(map(dataclasses.astuple, self.rules))} if self.rules else {}
        return {**self.targets.as_dict(), **rules}

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "Inheritance":
        targets = {name: value for name, value in document.items() if name != "rules"}
        return cls(Targets(**targets), tuple(Rule(*rule) for rule in document.get("rules", ())))
