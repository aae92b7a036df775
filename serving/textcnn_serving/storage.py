"""Files by URI: a folder, `pvc://CLAIM/PATH` where a pod has it mounted, or `s3://BUCKET/PATH`."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import fsspec

from textcnn.base.file_kinds import FileKind
from textcnn.base.files import atomic_path, check_output
from textcnn.errors import TextCNNError

PVC_ROOT = "/mnt/pvc"  # A claim is mounted in a folder of its name under this.


def mounted(uri: str) -> str:
    """`uri`, as a path if it names a folder or a claim."""
    if not uri.startswith("pvc://"):
        return uri.removeprefix("file://")
    claim = uri.removeprefix("pvc://").partition("/")[0]
    if not Path(PVC_ROOT, claim).is_dir():
        # Writing there anyway would fill the pod's own disk, and be lost with the pod.
        raise TextCNNError(f"The claim of {uri} is not mounted. Compile with --pvc {claim}.")
    return f"{PVC_ROOT}/{uri.removeprefix('pvc://')}"


def _locate(uri: str) -> tuple[Any, str]:
    try:
        system, path = fsspec.core.url_to_fs(mounted(uri), skip_instance_cache=True)
    except (ImportError, ValueError) as error:
        raise TextCNNError(f'Cannot use {uri} ({error}). For S3: pip install ".[s3]"') from error
    return system, path


def exists(uri: str) -> bool:
    system, path = _locate(uri)
    return bool(system.exists(path))


def is_file(uri: str) -> bool:
    system, path = _locate(uri)
    return bool(system.isfile(path))


def read(uri: str) -> bytes:
    system, path = _locate(uri)
    return bytes(system.cat_file(path))


def remove(uri: str) -> None:
    system, path = _locate(uri)
    system.rm_file(path)


def download(uri: str, target: Path) -> None:
    """Copy a file or a folder."""
    system, path = _locate(uri)
    if not system.exists(path):
        raise TextCNNError(f"There is nothing at {uri}. Check the path.")
    target.parent.mkdir(parents=True, exist_ok=True)
    if not system.isdir(path):
        system.get_file(path, str(target))
        return
    for inner in system.find(path):
        (copy := target / Path(inner).relative_to(path)).parent.mkdir(parents=True, exist_ok=True)
        system.get_file(inner, str(copy))


def upload(source: Path, uri: str) -> None:
    """Readers see the old content or the new. An object store does that by itself."""
    system, path = _locate(uri)
    if "file" not in system.protocol:
        system.put_file(str(source), path)
        return
    with atomic_path(Path(path)) as temporary:
        system.put_file(str(source), str(temporary))


@contextmanager
def output_path(uri: str, kind: FileKind, input_uri: str) -> Iterator[Path]:
    """A local path to write `kind` to, which is at `uri` when the block has finished."""
    system, path = _locate(uri)
    if "file" in system.protocol:
        check_output(Path(path), kind, Path(mounted(input_uri)))
        yield Path(path)
        return
    with tempfile.TemporaryDirectory(prefix="textcnn-") as folder:
        local = Path(folder, Path(path).name)
        if system.exists(path):
            download(uri, local)
            check_output(local, kind)
        yield local
        upload(local, uri)
