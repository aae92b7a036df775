"""Published models: `versions/VERSION/`, never changed, and a pointer to the current one."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from textcnn.base.files import write_json
from textcnn.errors import TextCNNError
from textcnn.inference.classifier import Classifier
from textcnn_serving import storage
from textcnn_serving.options import MODEL_FILE, POINTER
from textcnn_serving.torchserve.archive import write_layout


@dataclass(frozen=True)
class Registry:
    uri: str

    def version_uri(self, version: str) -> str:
        """What an InferenceService takes as its storageUri."""
        return self._at(f"versions/{version}")

    def current(self) -> str | None:
        if not storage.exists(self._at(POINTER)):
            return None
        return str(json.loads(storage.read(self._at(POINTER)))["version"])

    def fetch(self, version: str | None, target: Path) -> Classifier:
        """Copy a version's model file, or the current one's, to `target`, and load it."""
        if not (version := version or self.current()):
            raise TextCNNError(f"{self.uri} has no model yet. Run the training pipeline first.")
        storage.download(f"{self.version_uri(version)}/{MODEL_FILE}", target)
        return Classifier.load(target)

    def publish(self, model: Path, replacing: str | None) -> str:
        """Add a version and make it current, if `replacing`, its rival at the gate, still is."""
        stored = Classifier.load(model)
        home = self.version_uri(stored.version)
        if not storage.exists(f"{home}/{MODEL_FILE}"):
            with tempfile.TemporaryDirectory() as folder:
                # The model file comes last, so a version that has one is complete.
                for file in write_layout(stored, Path(folder), "textcnn"):
                    storage.upload(file, f"{home}/{file.relative_to(folder).as_posix()}")
        if self.current() not in (replacing, stored.version):
            raise TextCNNError(
                f"The current model of {self.uri} changed after the comparison. Run the pipeline "
                "again."
            )
        self.point_to(stored.version)
        return stored.version

    def point_to(self, version: str | None) -> None:
        if version is None:
            storage.remove(self._at(POINTER))
            return
        if not storage.exists(f"{self.version_uri(version)}/{MODEL_FILE}"):
            raise TextCNNError(
                f"{self.uri} has no version {version}. Its folder versions/ lists them."
            )
        with tempfile.TemporaryDirectory() as folder:
            write_json(pointer := Path(folder, POINTER), {"version": version})
            storage.upload(pointer, self._at(POINTER))

    def _at(self, path: str) -> str:
        return f"{self.uri.rstrip('/')}/{path}"
