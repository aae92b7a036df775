"""What a server is serving now."""

from collections.abc import Mapping

from textcnn.http.protocol import RequestError
from textcnn.inference.classifier import Classifier
from textcnn_serving.core import Core
from textcnn_serving.following import Follower
from textcnn_serving.registry import Registry


class Served:
    """A request reads `core` once and keeps it, so that one model gives the whole answer."""

    def __init__(self, core: Core, registry: str | None = None) -> None:
        self.core = core
        if registry:
            follower = Follower(Registry(registry), core.version, self._switch).start()
            core.metrics.is_behind = lambda: follower.fault is not None

    def _switch(self, classifier: Classifier) -> None:
        self.core = self.core.with_model(classifier)


def core_named(served: Mapping[str, Served], name: str) -> Core:
    if name not in served:
        raise RequestError(f"No such model: this server has {', '.join(map(repr, served))}.", 404)
    return served[name].core
