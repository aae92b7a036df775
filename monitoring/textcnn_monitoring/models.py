"""Finding the model that served some traffic, so that the traffic is judged against that one."""

from collections.abc import Callable

from textcnn.inference.classifier import Classifier

Finder = Callable[[str], Classifier | None]  # from a version, or a base version


class Models:
    """`main` is the model that the user named. Each of `finders` knows some others."""

    def __init__(
        self, main: Classifier, *finders: Finder, rollback: tuple[str, float] | None = None
    ) -> None:
        """`rollback` is the registry's last move, if it was one: the version, and the time."""
        self.main = main
        self.rollback = rollback
        self._finders = finders
        self._known: dict[str, Classifier | None] = {
            main.version: main,
            main.file.base_version: main,
        }

    def and_those_of(self, finder: Finder) -> "Models":
        return Models(self.main, *self._finders, finder, rollback=self.rollback)

    def find(self, version: str) -> Classifier | None:
        if version not in self._known:
            self._known[version] = next(
                filter(None, (find(version) for find in self._finders)), None
            )
            if (model := self._known[version]) and not self._known.get(model.file.base_version):
                self._known[model.file.base_version] = model
        return self._known[version]

    def base_of(self, version: str) -> str:
        """If the model is not at hand, the version stands for it."""
        model = self.find(version)
        return model.file.base_version if model else version
