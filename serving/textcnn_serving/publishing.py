"""Publishing a model by hand, through the gate if there are rows to test it on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from textcnn.base.display import Block, Line
from textcnn.evaluation.comparison import Comparison
from textcnn.evaluation.promises import dropped_rules, dropped_targets
from textcnn.inference.classifier import Classifier
from textcnn_serving.registry import Registry

Gate = Callable[[Classifier | None], Comparison]  # judges the new model against this one


@dataclass(frozen=True)
class Publication:
    registry: str
    version: str
    previous: str | None
    published: bool
    gate: Comparison | None
    warnings: list[str]

    def as_dict(self) -> dict[str, Any]:
        verdict = self.gate and self.gate.verdict
        gate = {
            "checked": bool(self.gate),
            "verdict": verdict,
            "gate": self.gate and self.gate.as_dict(),
        }
        return vars(self) | gate | {"current": self.version if self.published else self.previous}

    def blocks(self) -> list[Block]:
        if self.previous == self.version:
            fate = f"{self.version} is already the current model of {self.registry}."
        elif self.published:
            replacing = f", in place of {self.previous}" if self.previous else ""
            fate = f"Published {self.version} to {self.registry}{replacing}."
        else:
            fate = "Nothing was published. To publish it unchecked, leave --data out."
        return [
            *(self.gate.blocks() if self.gate else []),
            Line(fate, "heading"),
            *map(Line, self.warnings),
        ]


def publish(registry: Registry, classifier: Classifier, gate: Gate | None) -> Publication:
    _ = classifier.record  # Refuses a slim model, which no later model could be gated against.
    current, comparison, warnings = registry.current(), None, []
    if current == classifier.version and not registry.find(classifier.version):
        warnings.append("The registry's copy was damaged, and has been written again.")
    if gate and current != classifier.version:
        comparison = gate(registry.load(current) if current else None)
    elif current != classifier.version:
        warnings.append(
            "Nothing was checked. To compare it with the current model first, give --data."
        )
        if current and (old := registry.find(current)):
            warnings += dropped_targets(old.policy.targets, classifier.policy.targets)
            warnings += dropped_rules(old.rules, classifier.rules)
    passed = comparison is None or comparison.verdict == "promote"
    if passed:
        registry.publish(classifier, current, comparison)
    return Publication(registry.uri, classifier.version, current, passed, comparison, warnings)
