"""Getting a pipeline's input. The user's file is only borrowed, and never becomes an artifact."""

import dataclasses
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from textcnn.data.table import Source
from textcnn.errors import DataError
from textcnn.settings import DataSettings
from textcnn.training.provenance import file_revision
from textcnn.workflows.demo import fetch_demo
from textcnn_serving import storage

DEMO = "demo"


@contextmanager
def borrowed(
    uri: str, repository: str, revision: str, settings: DataSettings
) -> Iterator[tuple[Source, str]]:
    """The data in a temporary folder, and a name for this exact content."""
    with tempfile.TemporaryDirectory(prefix="textcnn-") as folder:
        path, content = _copy(uri, repository, revision, Path(folder, "data"))
        source = dataclasses.replace(settings.source(path), title=path.name)
        if settings.label_names:
            names, _ = _copy(settings.label_names, repository, revision, Path(folder, "names"))
            source = dataclasses.replace(source, label_names=names)
        yield source, content


def _copy(uri: str, repository: str, revision: str, folder: Path) -> tuple[Path, str]:
    target = folder / (PurePosixPath(urlsplit(uri).path if "://" in uri else uri).name or "data")
    folder.mkdir()
    if repository and "://" not in uri:
        from dvc.api import DVCFileSystem

        try:
            files = DVCFileSystem(
                repository, rev=revision or "HEAD", config={"core": {"analytics": False}}
            )
            files.get(f"/{uri}", str(target), recursive=True)
            return target, f"git:{files.repo.get_rev()}"
        except Exception as error:  # DVC, its Git back ends and its remotes share no base class.
            raise DataError(
                f"Cannot get {uri} at {revision or 'HEAD'} from the repository "
                f"({type(error).__name__}). "
                "Check the path and the revision, and that the data was pushed with dvc push."
            ) from error
    if uri == DEMO:
        fetch_demo(target)
    else:
        storage.download(uri, target)
    return target, file_revision(target) or ""
