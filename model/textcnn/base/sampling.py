"""A uniform sample of a stream, in memory that doesn't grow with it."""

import random
from collections.abc import Iterable
from typing import Generic, TypeVar

Item = TypeVar("Item")
SPOT_CHECK_SHARE = 0.02  # of its answers, that a server marks by default for a person to check


class Reservoir(Generic[Item]):
    """Until it is full, it holds every item in order."""

    def __init__(self, size: int, seed: int = 0) -> None:
        self.items: list[Item] = []
        self.offered = 0
        self._size = size
        self._random = random.Random(seed)

    def add(self, item: Item) -> None:
        self.offered += 1
        if self.offered <= self._size:
            self.items.append(item)
        elif (place := int(self._random.random() * self.offered)) < self._size:
            self.items[place] = item

    def extend(self, items: Iterable[Item]) -> None:
        for item in items:
            self.add(item)
