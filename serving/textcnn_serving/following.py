"""Keeping a server on its registry's current version."""

import logging
import threading
import time
from collections.abc import Callable

from textcnn.errors import TextCNNError
from textcnn.inference.classifier import Classifier
from textcnn_serving.registry import Registry

_POLL_SECONDS = 1
_RETRY_SECONDS = 5  # for a version that was refused, since it may be repaired
_logger = logging.getLogger("textcnn.serving")


class Follower:
    """Calls `switch` with each new current model. One that cannot be loaded is never handed on."""

    def __init__(
        self, registry: Registry, serving: str | None, switch: Callable[[Classifier], None]
    ) -> None:
        self._registry = registry
        self._serving = serving
        self._switch = switch
        self.fault: str | None = None  # why it is not on the current version

    def start(self) -> "Follower":
        self.look()
        threading.Thread(target=self._follow, daemon=True).start()
        return self

    def look(self) -> None:
        try:
            if not (current := self._registry.current()):
                raise self._registry.absent()
            if current != self._serving:
                self._switch(self._registry.load(current))
                self._serving = current
                _logger.warning("Now on version %s.", current)
            self.fault = None
        except Exception as error:  # Whatever went wrong, the old model must go on serving.
            fault = str(error) if isinstance(error, TextCNNError | OSError) else repr(error)
            if fault != self.fault:
                _logger.warning("Staying on version %s. %s", self._serving, fault)
            self.fault = fault

    def _follow(self) -> None:
        while True:
            time.sleep(_RETRY_SECONDS if self.fault else _POLL_SECONDS)
            self.look()
