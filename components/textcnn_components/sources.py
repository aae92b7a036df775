"""Getting a pipeline's input data, and finding it again inside its artifact."""

from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from textcnn.demo import fetch_demo
from textcnn.errors import DataError
from textcnn.training.provenance import file_revision
from textcnn_serving import storage

DEMO = "demo"


def fetch_data(uri: str, repository: str, revision: str, folder: Path) -> str:
    """Copy the data into `folder` under its own name. Gives a name for this exact content."""
    target = folder / (PurePosixPath(urlsplit(uri).path if "://" in uri else uri).name or "data")
    folder.mkdir(parents=True, exist_ok=True)
    if repository:
        from dvc.api import DVCFileSystem

        try:
            files = DVCFileSystem(
                repository, rev=revision or "HEAD", config={"core": {"analytics": False}}
            )
            files.get(f"/{uri}", str(target), recursive=True)
            return f"git:{files.repo.get_rev()}"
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
    return file_revision(target) or ""


def fetched(folder: str) -> Path:
    return next(Path(folder).iterdir())
