"""Classes that are paths in a tree, such as 物流##延误. A class may also be a parent."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from textcnn.base.arrays import Floats2d, Ints1d
from textcnn.labels.names import label_key

LEVEL = "##"
Lineages = tuple[Ints1d, Ints1d, Ints1d]  # the arrays of `Tree` in core/src/model.h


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

    @cached_property
    def lineages(self) -> Lineages:
        places = {name: at for at, name in enumerate(self.parents)}
        each = [[places.get(x, -1) for x in (*ancestors_of(name), name)] for name in self._names]
        starts = np.cumsum([0, *map(len, each)], dtype=np.int32)
        return (
            starts,
            np.concatenate(each, dtype=np.int32),
            np.array([x[-1] for x in each], np.int32),
        )


def flat_lineages(classes: int) -> Lineages:
    none = np.full(classes, -1, np.int32)
    return np.arange(classes + 1, dtype=np.int32), none, none


def _members(groups_of_classes: Sequence[set[str]], groups: Sequence[str]) -> Floats2d:
    return np.array([[group in mine for group in groups] for mine in groups_of_classes], np.float32)
