"""What can be compared between two models whose classes differ."""

from dataclasses import dataclass

import numpy as np

from textcnn.base.arrays import Bools1d
from textcnn.labels.class_map import ClassMap
from textcnn.labels.decision import LabelArray
from textcnn.labels.names import label_key
from textcnn.labels.space import LabelSpace


@dataclass(frozen=True)
class ClassChange:
    class_map: ClassMap  # the part of the user's that applies to these two models
    # The classes in scope that only the new model has, and that the map says nothing of
    added: list[str]
    removed: list[str]  # the same, of the old model

    @classmethod
    def of(cls, old: LabelSpace, new: LabelSpace, class_map: ClassMap) -> "ClassChange":
        applying = class_map.between(old.names, new.names)
        explained = LabelSpace(tuple(name for pair in applying.pairs for name in pair))
        added = old.lacking(name for name in new.names if name != new.out_of_scope)
        removed = new.lacking(old.names)
        return cls(applying, explained.lacking(added), explained.lacking(removed))

    @property
    def new_names(self) -> list[str]:
        return [new for _, new in self.class_map.pairs if new]

    def in_common(self, answers: LabelArray, labels: LabelSpace) -> LabelArray:
        """Classes that were renamed, merged or split count as one, which both models can give."""
        families = self.class_map.families()
        if not families:
            return answers
        common = {name: families.get(label_key(name), name) for name in labels.names}
        lists = labels.name_lists(answers)
        return labels.numbers([tuple({common[name] for name in names}) for names in lists])

    def have_added(self, answers: LabelArray, labels: LabelSpace) -> Bools1d:
        numbers = [labels.number_of(name) for name in self.added]
        return np.asarray(labels.matrix(answers)[:, numbers].any(1))
