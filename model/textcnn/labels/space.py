"""The classes that a model chooses among."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textcnn.base.arrays import Bools1d, Bools2d, Floats2d, Ints1d
from textcnn.errors import SettingsError
from textcnn.labels.decision import LabelArray
from textcnn.labels.names import Label, distinct_labels, label_key, names_of
from textcnn.labels.several_labels import SeveralLabels
from textcnn.labels.single_label import SingleLabel
from textcnn.labels.task import Task
from textcnn.labels.tree import Tree, ancestors_of

# A new kind of task is a subclass of `Task`, and an entry here.
TASKS: dict[str, Callable[["LabelSpace"], Task]] = {
    SingleLabel.name: lambda _: SingleLabel(),
    SeveralLabels.name: lambda labels: SeveralLabels(labels.may_be_empty),
}


@dataclass(frozen=True)
class LabelSpace:
    """Class names in the order of their numbers, and the kind of task that they are for."""

    names: tuple[str, ...]
    task_name: str = SingleLabel.name
    may_be_empty: bool = False  # whether "no label applies" is an answer
    cutoffs: tuple[float, ...] = ()  # from `Task.cutoffs`
    is_flat: bool = False  # whether ## in a name is mere text, as it is in model format 1
    out_of_scope: str | None = None  # the class that means none of the others, never accepted

    def __post_init__(self) -> None:
        if self.task_name not in TASKS:
            raise ValueError(f"its task, '{self.task_name[:40]}', is unknown")
        if len(self.cutoffs) not in (0, len(self.names)):
            raise ValueError("it has not one cutoff for each class")
        if self.out_of_scope not in (None, *self.names):
            raise ValueError("its out-of-scope label is not a class")

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def task(self) -> Task:
        return TASKS[self.task_name](self)

    @cached_property
    def tree(self) -> Tree | None:
        has_paths = not self.is_flat and any(map(ancestors_of, self.names))
        return Tree(self.names) if has_paths else None

    def number_of(self, name: str) -> int:
        """The number of a class that the user typed."""
        if (number := self._numbers_by_name([name])[name]) < 0:
            classes = ", ".join(self.names)
            raise SettingsError(f"There is no class '{name}'. The classes are {classes}.")
        return number

    def numbers(self, labels: Sequence[Label]) -> LabelArray:
        """The rows' labels as the task lays them out. A name may be spelled in any way."""
        known = self._numbers_by_name({name for label in set(labels) for name in names_of(label)})
        return self.task.encode([[known[name] for name in names_of(x)] for x in labels], len(self))

    def matrix(self, answers: LabelArray) -> Bools2d:
        return self.task.matrix(answers, len(self))

    def targets(self, answers: LabelArray) -> Floats2d:
        """What a model should learn to give for these rows."""
        return self.matrix(answers).astype(np.float32)

    def name_lists(self, answers: LabelArray) -> list[tuple[str, ...]]:
        return [tuple(self.names[at] for at in np.flatnonzero(row)) for row in self.matrix(answers)]

    def translated(self, answers: LabelArray, theirs: "LabelSpace") -> LabelArray:
        """Answers that count in `theirs`, in the numbers of this space."""
        return self.numbers(theirs.name_lists(answers))

    def are_under(self, truth: LabelArray, parents: Ints1d) -> Bools1d:
        """For each row that was given a parent, whether it has a class under that parent."""
        assert self.tree
        rows = np.flatnonzero(parents >= 0)
        return np.asarray((self.matrix(truth[rows]) * self.tree.members.T[parents[rows]]).any(1))

    def are_out_of_scope(self, answers: LabelArray) -> Bools1d:
        """Return whether each row has the out-of-scope class."""
        is_that_class = [name == self.out_of_scope for name in self.names]
        return np.asarray(self.matrix(answers)[:, is_that_class].any(1))

    def lacking(self, labels: Iterable[Label]) -> list[str]:
        """The names in `labels` that are not classes here, each once."""
        keys = set(map(label_key, self.names))
        names = distinct_labels(name for label in dict.fromkeys(labels) for name in names_of(label))
        return [name for name in names if label_key(name) not in keys]

    def extended(self, labels: Iterable[Label]) -> "LabelSpace":
        """With the classes that it lacks added at the end, so that no number changes."""
        return dataclasses.replace(self, names=(*self.names, *self.lacking(labels)), cutoffs=())

    def _numbers_by_name(self, names: Iterable[str]) -> dict[str, int]:
        """-1 for a name that is no class."""
        by_key = {label_key(name): number for number, name in enumerate(self.names)}
        known = {name: by_key.get(label_key(name), -1) for name in names}
        return known | {name: number for number, name in enumerate(self.names)}
