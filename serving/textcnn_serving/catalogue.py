"""The models behind a MODEL argument, which is one model's file or a whole registry."""

import logging
import time
from collections import OrderedDict
from pathlib import Path

from textcnn.errors import SettingsError, TextCNNError
from textcnn.inference.classifier import Classifier
from textcnn_serving import storage
from textcnn_serving.options import find_model
from textcnn_serving.registry import Registry, is_registry

_MODELS_KEPT = 4
_FRESH_SECONDS = 1  # for which the pointer, or the lack of a version, is remembered
_logger = logging.getLogger("textcnn.serving")


def load_model(uri: str) -> tuple[Classifier, Registry | None]:
    """The model at `uri`. If that is a registry: its current model, and the registry."""
    if is_registry(uri):
        return Registry(uri).load(), Registry(uri)
    if "://" not in (path := storage.mounted(uri)):
        return Classifier.load(find_model(Path(path), "*.textcnn")), None
    if (content := storage.read(uri)) is None:
        raise TextCNNError(f"There is nothing at {uri}. Check the path.")
    return Classifier.from_bytes(content, uri), None


class Catalogue:
    """Gives any version on demand, so the collector needs no restart and no first model."""

    def __init__(self, registry: Registry | None, fixed: Classifier | None = None) -> None:
        self._registry = registry
        self._current = fixed
        self._looked = 0.0
        self._loaded = OrderedDict[str, Classifier]({fixed.version: fixed} if fixed else {})
        self._missed: tuple[str | None, float] = None, 0.0
        self._fault = ""

    @classmethod
    def of(cls, model: str | None, registry: str | None) -> "Catalogue":
        if model and not registry and not is_registry(model):
            return cls(None, load_model(model)[0])
        if bool(model) == bool(registry):
            raise SettingsError("Give a MODEL or --registry URI: one of the two.")
        return cls(Registry(model or registry or ""))

    def model_for(self, version: str | None) -> Classifier | None:
        """That version or, failing that, the current one."""
        try:
            if version and (classifier := self._find(version)):
                return classifier
            if self._registry and time.monotonic() - self._looked > _FRESH_SECONDS:
                self._looked = time.monotonic()
                current = self._registry.current()
                self._current = (self._find(current) if current else None) or self._current
        except (TextCNNError, OSError) as error:
            if str(error) != self._fault:
                _logger.warning("Cannot read the registry. %s", error)
            self._fault = str(error)
        return self._current

    def _find(self, version: str) -> Classifier | None:
        just_missed = (
            version == self._missed[0] and time.monotonic() - self._missed[1] < _FRESH_SECONDS
        )
        if version not in self._loaded and self._registry and not just_missed:
            self._missed = version, time.monotonic()
            if classifier := self._registry.find(version):
                self._loaded[version] = classifier
        if version not in self._loaded:
            return None
        self._loaded.move_to_end(version)
        if len(self._loaded) > _MODELS_KEPT:
            self._loaded.popitem(last=False)
        return self._loaded[version]
