"""Published models: `versions/VERSION/`, which never changes, and a pointer to the current one."""

import dataclasses
import datetime as dt
import json
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from textcnn.base.git import Commit
from textcnn.errors import ModelFileError, RegistryError
from textcnn.evaluation.comparison import Comparison
from textcnn.inference.classifier import Classifier
from textcnn.labels.inheritance import Inheritance
from textcnn_serving import storage
from textcnn_serving.options import MODEL_FILE, POINTER
from textcnn_serving.pointer import Action, Pointer, now
from textcnn_serving.releases import Listing, Release
from textcnn_serving.torchserve.archive import write_layout

_VERSION = re.compile("[0-9a-f]{16}")
_RELEASE_FILE = "release.json"


@dataclass(frozen=True)
class Registry:
    uri: str

    def version_uri(self, version: str) -> str:
        """What an InferenceService takes as its storageUri."""
        if not isinstance(version, str) or not _VERSION.fullmatch(version):
            raise self._lacks(version)
        return self._at(f"versions/{version}")

    def pointer(self) -> Pointer:
        return self._parse(storage.read(self._at(POINTER)))

    def current(self) -> str | None:
        return self.pointer().version

    def load(self, version: str | None = None) -> Classifier:
        """A version's model, or the current one's."""
        if not (version := version or self.current()):
            raise RegistryError(
                f"{self.uri} has no model yet. Publish one: textcnn registry publish MODEL "
                f"--registry {self.uri}"
            )
        uri = f"{self.version_uri(version)}/{MODEL_FILE}"
        if (content := storage.read(uri)) is None:
            raise self._lacks(version)
        remedy = (
            f"To repair it, publish {version} again from its own file. To leave it: textcnn "
            f"registry rollback --registry {self.uri}"
        )
        try:
            classifier = Classifier.from_bytes(content, uri)
        except ModelFileError as error:
            raise ModelFileError(f"{str(error).partition('. ')[0]}. {remedy}") from error
        if classifier.version != version:
            raise ModelFileError(f"{uri} is the model {classifier.version}. {remedy}")
        return classifier

    def inheritance(self) -> Inheritance:
        """The targets and the rules that the next model has to keep."""
        return (
            self.load(version).sections.inheritance
            if (version := self.current())
            else Inheritance()
        )

    def has(self, version: str) -> bool:
        return storage.is_file(f"{self.version_uri(version)}/{MODEL_FILE}")

    def find(self, version: str) -> Classifier | None:
        """None if the registry lacks that version, or it is damaged."""
        try:
            return self.load(version)
        except (RegistryError, ModelFileError):
            return None

    def why_withdrawn(self, classifier: Classifier) -> str | None:
        """Other thresholds or rules make no other model, unless only they were withdrawn."""
        pointer = self.pointer()
        fate = "was rolled back, or abandoned as a canary"
        if classifier.version in pointer.withdrawn:
            return f"{classifier.version} {fate}"

        def has_its_weights(version: str | None) -> bool:
            other = self.find(version) if version else None
            return bool(other and other.file.base_version == classifier.file.base_version)

        twin = next(filter(has_its_weights, pointer.withdrawn), None)
        in_good_standing = {move.version for move in pointer.moves} - set(pointer.withdrawn)
        if not twin or any(map(has_its_weights, in_good_standing)):
            return None
        return f"{classifier.version} differs only in thresholds or rules from {twin}, which {fate}"

    def add(
        self, classifier: Classifier, gate: Comparison | None = None, commit: Commit | None = None
    ) -> None:
        """Store a version without making it current. Storing it again repairs it."""
        self.check_updatable()
        home = self.version_uri(classifier.version)
        earlier = self._stored_release(classifier.version)
        if gate or not earlier:
            release = Release.of(classifier, (earlier and earlier.published) or now(), gate)
            release = release.from_commit(earlier.commit if earlier and earlier.commit else commit)
            document = json.dumps(vars(release), ensure_ascii=False, indent=2) + "\n"
            storage.write(f"{home}/{_RELEASE_FILE}", document.encode())
        with tempfile.TemporaryDirectory() as folder:
            # The model file comes last, so a version that has one is complete.
            for file in write_layout(classifier, Path(folder), "textcnn"):
                uri = f"{home}/{file.relative_to(folder).as_posix()}"
                if storage.read(uri) != file.read_bytes():
                    storage.write(uri, file.read_bytes())

    def publish(
        self,
        classifier: Classifier,
        replacing: str | None,
        gate: Comparison | None = None,
        commit: Commit | None = None,
    ) -> str:
        """Add a version and make it current, if `replacing`, its rival at the gate, still is."""
        self.add(classifier, gate, commit)
        self.move(classifier.version, replacing, "publish")
        return classifier.version

    def move(self, version: str, replacing: str | None, action: Action) -> None:
        """Of several that replace the same version at once, exactly one succeeds."""

        def change(pointer: Pointer) -> Pointer:
            if pointer.version not in (replacing, version):
                raise self.overtaken(pointer.version, replacing)
            return pointer.moved_to(version, action)

        self._update(change)

    def roll_back(self, version: str | None = None) -> tuple[str | None, str]:
        """Make `version`, or the one before the current one, current. Gives the old and the new."""
        pointer = self.pointer()
        if not pointer.version and not self._versions():
            raise self.absent()
        target = self.load(version or self.previous(pointer)).version  # A damaged one is refused.
        self.move(target, pointer.version, "rollback")
        return pointer.version, target

    def withdraw(self, version: str) -> None:
        self._update(lambda pointer: pointer.withdrawing(version))

    def previous(self, pointer: Pointer) -> str:
        if pointer.previous:
            return pointer.previous
        # textcnn 0.1.0 recorded neither moves nor releases, and only published what it promoted.
        moved = {move.version for move in pointer.moves}
        older = [x for x in self._versions() if x not in moved and not self._stored_release(x)]
        if len(older) != 1:
            raise RegistryError(
                f"{self.uri} records no version before {pointer.version or 'its first'}. Name the "
                f"one to go back to. To see them: textcnn registry list --registry {self.uri}"
            )
        return older[0]

    def listing(self) -> Listing:
        pointer = self.pointer()
        releases = list(map(self._release, self._versions()))
        releases.sort(key=lambda release: release.published or "")
        return Listing(storage.absolute(self.uri), pointer.version, releases, pointer.moves)

    def absent(self) -> RegistryError:
        return RegistryError(
            f"There is no registry at {storage.absolute(self.uri)}. Check that you are in the "
            "project's folder, or name the registry with --registry."
        )

    def overtaken(self, current: str | None, expected: str | None) -> RegistryError:
        return RegistryError(
            f"The current model of {self.uri} changed after the comparison: it is now {current}, "
            f"not {expected or 'none'}. Compare with that one, and publish again."
        )

    def check_updatable(self) -> None:
        storage.check_updatable(self._at(POINTER))

    def _update(self, change: Callable[[Pointer], Pointer]) -> None:
        storage.update(self._at(POINTER), lambda content: change(self._parse(content)).to_bytes())

    def _parse(self, content: bytes | None) -> Pointer:
        try:
            return Pointer.parse(content)
        except ValueError as error:
            raise RegistryError(
                f"{self._at(POINTER)} is damaged ({error}). Write "
                '{"version": "VERSION"} into it, with the version that should be current.'
            ) from error

    def _versions(self) -> list[str]:
        names = filter(_VERSION.fullmatch, storage.names_in(self._at("versions")))
        return list(filter(self.has, names))

    def _stored_release(self, version: str) -> Release | None:
        try:
            return Release.parse(
                storage.read(f"{self.version_uri(version)}/{_RELEASE_FILE}") or b""
            )
        except (ValueError, TypeError):
            return None

    def _release(self, version: str) -> Release:
        stored = self._stored_release(version)
        try:
            classifier = self.load(version)
        except ModelFileError as error:
            return dataclasses.replace(stored or Release(version, None), fault=str(error))
        if stored:
            return stored
        written = storage.modified(f"{self.version_uri(version)}/{MODEL_FILE}")
        return Release.of(
            classifier, written.astimezone(dt.UTC).isoformat(timespec="milliseconds"), None
        )

    def _lacks(self, version: str) -> RegistryError:
        return RegistryError(
            f"{self.uri} has no version {version}. To see them: textcnn registry list --registry "
            f"{self.uri}"
        )

    def _at(self, path: str) -> str:
        return f"{self.uri.rstrip('/')}/{path}"


def is_registry(uri: str) -> bool:
    """Whether an argument that names a model names a registry, and not one model's file."""
    if uri.endswith(".textcnn") or storage.is_file(uri):
        return False
    return "://" in uri or storage.is_file(f"{uri}/{POINTER}")
