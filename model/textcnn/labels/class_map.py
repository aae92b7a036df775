"""How classes were renamed, merged, split, added or dropped."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from textcnn.labels.inheritance import Inheritance
from textcnn.labels.names import label_key
from textcnn.labels.policy import Targets


@dataclass(frozen=True)
class ClassMap:
    # An old name and a new one. The old is empty for an added class, and the new for a dropped one.
    pairs: tuple[tuple[str, str], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.pairs)

    def successors(self, name: str) -> list[str]:
        """What a class became. That is several if it was split, and none if it was dropped."""
        key = label_key(name)
        news = [new for old, new in self.pairs if label_key(old) == key]
        return list(filter(None, news)) if news else [name]

    def renamed(self, names: Iterable[str], classes: Sequence[str] = ()) -> tuple[str, ...] | None:
        """A row's labels under their new names, or else under those that a model's `classes` have.

        None if the row has no label any more: its class was dropped, or it needs a finer one.
        """
        given = list(names)
        choices = [self._choices(name, set(map(label_key, classes))) for name in given]
        kept = tuple(dict.fromkeys(name for own in choices for name in own))
        return None if any(len(own) > 1 for own in choices) or (given and not kept) else kept

    def _choices(self, name: str, known: set[str]) -> list[str]:
        key = label_key(name)
        successors = self.successors(name)
        if key in known or (len(successors) > 1 and key in map(label_key, successors)):
            return [name]
        olds = [old for old, new in self.pairs if label_key(new) == key and label_key(old) in known]
        return olds if len(olds) == 1 else successors

    def changes_any_of(self, names: Iterable[str]) -> bool:
        return any(self.renamed([name]) != (name,) for name in names)

    def between(self, old: Sequence[str], new: Sequence[str]) -> "ClassMap":
        """The part that tells how one model's classes became another's."""
        had = {"", *map(label_key, old)}
        has = {"", *map(label_key, new)}
        keys = {pair: (label_key(pair[0]), label_key(pair[1])) for pair in self.pairs}
        return ClassMap(
            tuple(
                pair
                for pair, (was, now) in keys.items()
                if was in had and now in has and (was not in has or now not in had)
            )
        )

    def families(self) -> dict[str, str]:
        """For each name's key, one name for all the classes that it shares any rows with."""
        family: dict[str, str] = {}
        for old, new in filter(all, self.pairs):
            joined = {family.setdefault(label_key(name), name) for name in (old, new)}
            family = {key: new if name in joined else name for key, name in family.items()}
        return family

    def renamed_targets(self, targets: Targets) -> Targets:
        """Each part of a class that was split has its targets."""

        def renamed(shares: Mapping[str, float]) -> dict[str, float]:
            lowest_first = sorted(shares.items(), key=lambda pair: pair[1])
            return {new: share for old, share in lowest_first for new in self.successors(old)}

        return dataclasses.replace(
            targets, recall=renamed(targets.recall), threshold=renamed(targets.threshold)
        )

    def renamed_inheritance(self, inheritance: Inheritance) -> Inheritance:
        rules = inheritance.rules and tuple(
            dataclasses.replace(rule, label=names[0])
            if rule.label and (names := self.renamed([rule.label]))
            else rule
            for rule in inheritance.rules
        )
        return Inheritance(self.renamed_targets(inheritance.targets), rules)
