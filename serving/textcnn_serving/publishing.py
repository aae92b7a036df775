"""Publishing a model by hand, through the gate if there are rows to test it on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from textcnn.base.display import Block, Line
from textcnn.base.git import Commit
from textcnn.errors import RegistryError
from textcnn.evaluation.class_changes import ClassChange
from textcnn.evaluation.comparison import Comparison
from textcnn.evaluation.promises import dropped_rules, dropped_targets
from textcnn.inference.classifier import Classifier
from textcnn.labels.class_map import ClassMap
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


def publish(
    registry: Registry,
    classifier: Classifier,
    gate: Gate | None,
    *,
    force: bool = False,
    commit: Commit | None = None,
    class_map: ClassMap | None = None,
) -> Publication:
    """`force` overrules the registry's objections, but never the gate. `commit` is the user's."""
    _ = classifier.file.record  # Refuses a slim model, which no later model could be gated against.
    comparison = None
    warnings = []
    current = registry.current()
    old = registry.find(current) if current else None
    unfit = _why_unfit(old, classifier, class_map or ClassMap()) if old else None
    if current != classifier.version and not force:
        if withdrawn := registry.why_withdrawn(classifier):
            raise RegistryError(f"{withdrawn}. To publish it all the same, give --force.")
        if unfit:
            raise RegistryError(
                f"{classifier.version} cannot take the place of {current} for its callers: "
                f"{unfit}. Publish it to a registry of its own, or give --force."
            )
    if current == classifier.version and not old:
        warnings.append("The registry's copy was damaged, and has been written again.")
    if gate and current != classifier.version:
        comparison = gate(registry.load(current) if current and not unfit else None)
    elif current != classifier.version:
        warnings.append(
            "Nothing was checked. To compare it with the current model first, give --data."
        )
        if old:
            warnings += dropped_targets(
                old.sections.policy.targets, classifier.sections.policy.targets
            )
            if lost := classifier.sections.labels.lacking(old.labels):
                warnings.append(f"The new model lacks the class(es) {', '.join(lost[:10])}.")
            warnings += dropped_rules(old.sections.rules, classifier.sections.rules)
    passed = comparison is None or comparison.verdict == "promote"
    if passed:
        registry.publish(classifier, current, comparison, commit)
    return Publication(registry.uri, classifier.version, current, passed, comparison, warnings)


def _why_unfit(old: Classifier, new: Classifier, class_map: ClassMap) -> str | None:
    if old.fields != new.fields:
        takes = (", ".join(model.fields) or "one plain text" for model in (new, old))
        return "it takes {}, and they send {}".format(*takes)
    if old.task != new.task:
        return f"its task is {new.task}, and they expect {old.task}"
    missing = ClassChange.of(old.sections.labels, new.sections.labels, class_map).removed
    if 2 * len(missing) >= len(old.labels):
        return f"it lacks half of the classes or more, such as {', '.join(missing[:5])}"
    return None
