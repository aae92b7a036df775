"""Classes that are paths in a tree, such as 物流##延误. A class may also be a parent."""

from collections.abc import Iterable, Sequence

import numpy as np

from textcnn.base.arrays import Floats2d, Ints1d
from textcnn.labels.names import label_key

LEVEL = "##"


def steps_of(name: str) -> list[str]:
    """A name such as C## has an empty step, and so is no path."""
    steps = [step.strip() for step in name.split(LEVEL)]
    return steps if all(steps) else [name]


def shown_name(name: str) -> str:
    """For people to read: 物流 › 延误."""
    return " › ".join(steps_of(name))


def ancestors_of(name: str) -> list[str]:
    steps = steps_of(name)
    return [LEVEL.join(steps[:depth]) for depth in range(1, len(steps))]


def deepest(names: Iterable[str]) -> tuple[str, ...]:
    """`names` without repeats, and without those that a longer path among them implies."""
    distinct = {label_key(name): name for name in reversed(list(names))}
    implied = {label_key(above) for name in distinct.values() for above in ancestors_of(name)}
    return tuple(name for key, name in reversed(distinct.items()) if key not in implied)


class Tree:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self.depth = max(len(steps_of(name)) for name in names)
        # Every node that has children, with the shallower ones first
        self.parents = sorted(
            dict.fromkeys(x for name in names for x in ancestors_of(name)),
            key=lambda x: len(steps_of(x)),
        )
        self.members = _members([{name, *ancestors_of(name)} for name in names], self.parents)
        # The classes that are parents too, and their places among the parents
        self.inner_classes = [at for at, name in enumerate(names) if name in self.parents]
        self.inner_places = [self.parents.index(names[at]) for at in self.inner_classes]

    def level(self, depth: int) -> tuple[list[str], Floats2d]:
        """The nodes at a depth, and (classes, nodes) membership. A shorter path stays as it is."""
        cut = [LEVEL.join(steps_of(name)[:depth]) for name in self._names]
        nodes = list(dict.fromkeys(cut))
        return nodes, _members([{node} for node in cut], nodes)

    def upper_levels(self) -> list[Floats2d]:
        """The membership of each level but the last."""
        return [self.level(depth)[1] for depth in range(1, self.depth)]

    def surest_parents(self, probabilities: Floats2d, classes: Ints1d, floor: float) -> Ints1d:
        """For each row, its class's deepest parent whose probability reaches `floor`, or -1."""
        sure = (probabilities >= floor) & (self.members[classes] > 0)
        return np.where(sure.any(1), len(self.parents) - 1 - sure[:, ::-1].argmax(1), -1)


def _members(groups_of_classes: Sequence[set[str]], groups: Sequence[str]) -> Floats2d:
    return np.array([[group in mine for group in groups] for mine in groups_of_classes], np.float32)
