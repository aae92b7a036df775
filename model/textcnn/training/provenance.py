"""Where a model came from. Nothing here depends on the time or the machine."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import textcnn
from textcnn.artifact.provenance import Origin
from textcnn.base.git import checked_out
from textcnn.data.dataset import Dataset
from textcnn.inference.classifier import Classifier
from textcnn.settings import TrainSettings

PATH_SETTINGS = ("pretrained", "teacher", "unlabelled", "classes", "start_from")


def code_revision() -> str | None:
    """textcnn's own commit, from its image, its checkout or pip's record."""
    if revision := os.environ.get("TEXTCNN_CODE_REVISION"):
        return revision
    checkout = Path(textcnn.__file__).parents[2]
    if (checkout / ".git").exists() and (checkout / "dvc.yaml").exists():
        commit = checked_out(checkout)
        return commit.revision if commit else None
    with suppress(metadata.PackageNotFoundError):
        origin = metadata.distribution("textcnn-mlops").read_text("direct_url.json")
        revision = json.loads(origin or "{}").get("vcs_info", {}).get("commit_id")
    return revision or None


def file_revision(path: Path) -> str | None:
    """The name under which DVC stores this content, in its cache and its remotes."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False))
    return f"md5:{digest.hexdigest()}"


def tracked_revision(path: Path) -> str | None:
    """`file_revision`, if DVC tracks the file."""
    return file_revision(path) if Path(f"{path}.dvc").exists() else None


def describe_origin(
    data: Dataset,
    settings: TrainSettings,
    data_revision: str | None,
    device: str,
    parent: Classifier | None,
    descriptions: Mapping[str, str],
) -> Origin:
    parameters = settings.model_dump(mode="json")
    parameters.update(widths=settings.widths, codes=settings.codes)  # as tuples
    for name in PATH_SETTINGS:
        if parameters[name] and Path(parameters[name]).exists():  # A folder can name a person.
            parameters[name] = Path(parameters[name]).name
    return Origin(
        textcnn.__version__,
        code_revision(),
        data_revision,
        data.fingerprint(),
        len(data),
        parameters,
        device,
        parent.version if parent else None,
        data.text_column,
        descriptions or None,
    )
