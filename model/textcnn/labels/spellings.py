"""Which class a person means by a name."""

from collections import Counter
from collections.abc import Iterable

from textcnn.labels.names import class_key
from textcnn.labels.tree import steps_of


class Spellings:
    """A class goes by any spelling of its name. In a tree, so it does by a leaf that is unique."""

    def __init__(self, classes: Iterable[str]) -> None:
        self._classes = dict.fromkeys(classes)
        self._new: dict[str, str] = {}
        uses = Counter(class_key(step) for name in self._classes for step in set(steps_of(name)))
        leaves = {class_key(steps_of(name)[-1]): name for name in self._classes}
        self._by_key = {key: name for key, name in leaves.items() if uses[key] == 1}
        self._by_key |= {class_key(name): name for name in self._classes}

    def __contains__(self, name: str) -> bool:
        return class_key(name) in self._by_key

    def __call__(self, name: str) -> str:
        """Return the class's own name. A new class keeps the spelling that it first has."""
        if name in self._classes:
            return name
        return self._by_key.get(key := class_key(name)) or self._new.setdefault(key, name)
