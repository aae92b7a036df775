"""Files by URI: a folder, `pvc://CLAIM/PATH` where a pod has it mounted, or `s3://BUCKET/PATH`."""

import datetime as dt
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

import fsspec
from filelock import FileLock

from textcnn.base.file_kinds import FileKind
from textcnn.base.files import atomic_path, check_output, write_bytes
from textcnn.errors import StorageError
from textcnn_serving import s3, s3_conditions

PVC_ROOT = "/mnt/pvc"  # In a pod, a claim is mounted in a folder of its name under this.
ROOT_VARIABLE = "TEXTCNN_PVC_ROOT"  # for a machine that has the claims elsewhere
FileSystem = Any  # fsspec's


def mounted(uri: str) -> str:
    """`uri`, as a path if it names a folder or a claim."""
    if not uri.startswith("pvc://"):
        return uri.removeprefix("file://")
    claim = uri.removeprefix("pvc://").partition("/")[0]
    root = os.environ.get(ROOT_VARIABLE) or PVC_ROOT
    if not Path(root, claim).is_dir():
        # Writing there anyway would fill the pod's own disk, and be lost with the pod.
        raise StorageError(f"The claim of {uri} is not mounted. Compile with --pvc {claim}.")
    return f"{root}/{uri.removeprefix('pvc://')}"


def local_folder(uri: str) -> Path:
    """For a traffic log or a workspace, which cannot be kept in an object store."""
    if "://" in (path := mounted(uri)):
        raise StorageError(f"{uri} must be a folder, or pvc://CLAIM/PATH.")
    return Path(path)


def absolute(uri: str) -> str:
    """The same place, for a process that runs in another folder."""
    return uri if "://" in uri else str(Path(uri).resolve())


@contextmanager
def _opened(uri: str) -> Iterator[tuple[FileSystem, str]]:
    if uri.startswith("s3://"):
        with s3.explained_errors(uri):
            path = uri.removeprefix("s3://")
            yield s3.file_system(path.partition("/")[0]), path
    elif "://" in (path := mounted(uri)):
        try:
            located = fsspec.core.url_to_fs(path, skip_instance_cache=True)
        except (ImportError, ValueError) as error:
            raise StorageError(
                f"Cannot use {uri} ({error}). Use a path, pvc:// or s3://."
            ) from error
        yield located
    else:
        yield fsspec.filesystem("file"), Path(path).absolute().as_posix()


def _is_local(system: FileSystem) -> bool:
    return "file" in system.protocol


def is_file(uri: str) -> bool:
    with _opened(uri) as (system, path), suppress(FileNotFoundError, NotADirectoryError):
        return bool(system.info(path)["type"] == "file")  # `isfile` would hide a refusal.
    return False


def read(uri: str) -> bytes | None:
    """None if there is no such file."""
    with _opened(uri) as (system, path), suppress(FileNotFoundError, NotADirectoryError):
        return bytes(system.cat_file(path))
    return None


def write(uri: str, content: bytes) -> None:
    """Readers see the old content or the new. An object store does that by itself."""
    with _opened(uri) as (system, path):
        if _is_local(system):
            write_bytes(Path(path), content)
        else:
            system.pipe_file(path, content)


def check_updatable(uri: str) -> None:
    """Refuse, before anything is changed, a store on which `update` would not be safe."""
    with _opened(uri) as (system, path):
        if not _is_local(system):
            s3_conditions.check_updatable(system, path)


def update(uri: str, change: Callable[[bytes | None], bytes]) -> None:
    """Replace a small file with what `change` makes of it. No other update can come between."""
    with _opened(uri) as (system, path):
        if not _is_local(system):
            s3_conditions.update(system, path, change)
            return
        file = Path(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(file.with_name(f".{file.name}.lock"), timeout=60):
            write_bytes(file, change(file.read_bytes() if file.exists() else None))


def names_in(uri: str) -> list[str]:
    with _opened(uri) as (system, path), suppress(FileNotFoundError, NotADirectoryError):
        inside = {name.rstrip("/") for name in system.ls(path, detail=False)} - {path.rstrip("/")}
        return sorted(PurePosixPath(name).name for name in inside)
    return []


def modified(uri: str) -> dt.datetime:
    with _opened(uri) as (system, path):
        moment: dt.datetime = system.modified(path)
        return moment.replace(tzinfo=moment.tzinfo or dt.UTC)


def download(uri: str, target: Path) -> None:
    """Copy a file or a folder."""
    whole_file = is_file(uri)
    with _opened(uri) as (system, path):
        root = path.rstrip("/")
        # S3 consoles mark a folder with an empty object, whose name is the folder's.
        names = [root] if whole_file else [x for x in system.find(root) if not x.endswith("/")]
        folders = {str(parent) for name in names for parent in PurePosixPath(name).parents}
        if not (files := [name for name in names if name not in folders]):
            raise StorageError(f"There is nothing at {uri}. Check the path.")
        for name in files:
            copy = target / PurePosixPath(name).relative_to(root)
            if not copy.resolve().is_relative_to(target.resolve()):
                raise StorageError(f"{uri} holds a name that leads out of it: {name}.")
            copy.parent.mkdir(parents=True, exist_ok=True)
            system.get_file(name, str(copy))


def upload(source: Path, uri: str) -> None:
    """As `write`, for a file of any size."""
    with _opened(uri) as (system, path):
        if not _is_local(system):
            system.put_file(str(source), path)
            return
        with atomic_path(Path(path)) as temporary:
            system.put_file(str(source), str(temporary))


@contextmanager
def output_path(uri: str, kind: FileKind, input_uri: str) -> Iterator[Path]:
    """A local path to write `kind` to, which is at `uri` when the block has finished."""
    if "://" not in (path := mounted(uri)):
        check_output(Path(path), kind, Path(mounted(input_uri)))
        yield Path(path)
        return
    with tempfile.TemporaryDirectory(prefix="textcnn-") as folder:
        local = Path(folder, PurePosixPath(path).name)
        if is_file(uri):
            download(uri, local)
            check_output(local, kind)
        yield local
        upload(local, uri)
