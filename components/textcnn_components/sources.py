"""Getting a pipeline's inputs. The user's file is only borrowed, and never becomes an artifact."""

import dataclasses
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from textcnn.data.source import Source
from textcnn.errors import DataError
from textcnn.settings import DataSettings
from textcnn.training.provenance import file_revision
from textcnn.workflows.demo import fetch_demo
from textcnn_serving import storage

DEMO = "demo"


@dataclass(frozen=True)
class Origin:
    """Where a plain path is looked up: in a DVC repository at a revision, or else here."""

    repository: str = ""
    revision: str = ""

    def has(self, uri: str) -> bool:
        if "://" in uri:
            return True
        with self._explained(uri):
            return bool(self._files().exists(f"/{uri}")) if self.repository else Path(uri).exists()

    def copy(self, uri: str, folder: Path) -> tuple[Path, str]:
        """The copy, and a name for its exact content."""
        target = folder / (
            PurePosixPath(urlsplit(uri).path if "://" in uri else uri).name or "data"
        )
        folder.mkdir(parents=True)
        if self.repository and "://" not in uri:
            with self._explained(uri):
                (files := self._files()).get(f"/{uri}", str(target), recursive=True)
                return target, f"git:{files.repo.get_rev()}"
        if uri == DEMO:
            fetch_demo(target)
        else:
            storage.download(uri, target)
        return target, file_revision(target) or ""

    def _files(self) -> Any:
        from dvc.api import DVCFileSystem

        quiet = {"core": {"analytics": False}}
        return DVCFileSystem(self.repository, rev=self.revision or "HEAD", config=quiet)

    @contextmanager
    def _explained(self, uri: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # DVC, its Git back ends and its remotes share no base class.
            raise DataError(
                f"Cannot get {uri} at {self.revision or 'HEAD'} from the repository "
                f"({type(error).__name__}). Check the path and the revision, and that the data "
                "was pushed with dvc push."
            ) from error


@contextmanager
def borrowed(
    uri: str, origin: Origin, settings: DataSettings, *, shares_options: bool = False
) -> Iterator[tuple[Source, str]]:
    """The data in a temporary folder, and a name for this exact content."""
    with tempfile.TemporaryDirectory(prefix="textcnn-") as folder:
        path, content = origin.copy(uri, Path(folder, "data"))
        source = dataclasses.replace(
            settings.source(path), title=path.name, shares_options=shares_options
        )
        for option, side_file in settings.side_files().items():
            copy: Any = {option: origin.copy(side_file, Path(folder, option))[0]}
            source = dataclasses.replace(source, **copy)
        yield source, content
