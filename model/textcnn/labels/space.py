"""The classes that a model chooses among."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import Floats2d, Ints1d
from textcnn.errors import SettingsError
from textcnn.labels.names import distinct_labels, label_key
from textcnn.labels.single_label import SingleLabel
from textcnn.labels.task import Task

# A new kind of task is a subclass of `Task`, and an entry here.
TASKS: dict[str, Task] = {task.name: task for task in (SingleLabel(),)}


@dataclass(frozen=True)
class LabelSpace:
    """Class names in the order of their numbers, and the kind of task that they are for."""

    names: tuple[str, ...]
    task_name: str = SingleLabel.name

    def __post_init__(self) -> None:
        if self.task_name not in TASKS:
            raise ValueError(f"its task, '{self.task_name[:40]}', is unknown")

    def __len__(self) -> int:
        return len(self.names)

    @property
    def task(self) -> Task:
        return TASKS[self.task_name]

    def number_of(self, name: str) -> int:
        """The number of a class that the user typed."""
        (number,) = self.numbers([name]).tolist()
        if number < 0:
            classes = ", ".join(self.names)
            raise SettingsError(f"There is no class '{name}'. The classes are {classes}.")
        return int(number)

    def numbers(self, names: Sequence[str | None]) -> Ints1d:
        """The number of each name, however it is spelled. -1 for None, or for an unknown name."""
        by_key = {label_key(name): number for number, name in enumerate(self.names)}
        known = {name: by_key.get(label_key(name), -1) for name in set(names) if name}
        known |= {name: number for number, name in enumerate(self.names)}
        return np.array([known.get(name or "", -1) for name in names], np.int64)

    def targets(self, numbers: Ints1d) -> Floats2d:
        """What a model should learn to give for rows with these class numbers."""
        return self.task.targets(numbers, len(self))

    def lacking(self, names: Iterable[str]) -> list[str]:
        """Those of `names` that are not classes here, each once."""
        keys = set(map(label_key, self.names))
        return [name for name in distinct_labels(names) if label_key(name) not in keys]

    def extended(self, names: Iterable[str]) -> "LabelSpace":
        """With the classes that it lacks added at the end, so that no number changes."""
        return LabelSpace((*self.names, *self.lacking(names)), self.task_name)
