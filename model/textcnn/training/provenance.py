"""Where a model came from. Nothing here depends on the time or the machine."""

import hashlib
import json
import os
import shutil
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import textcnn
from textcnn.data.dataset import Dataset
from textcnn.settings import TrainSettings

_PATH_SETTINGS = ("pretrained", "teacher", "unlabelled", "start_from")


def code_revision() -> str | None:
    """The commit that an image was built from, that pip installed, or that is checked out."""
    if revision := os.environ.get("TEXTCNN_CODE_REVISION"):
        return revision
    checkout = Path(textcnn.__file__).parents[2]
    if (checkout / ".git").exists() and (checkout / "dvc.yaml").exists() and shutil.which("git"):
        command = ["git", "-C", str(checkout), "rev-parse", "--verify", "--quiet", "HEAD"]
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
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


def describe(data: Dataset, settings: TrainSettings, data_revision: str | None) -> dict[str, Any]:
    parameters = settings.model_dump(mode="json")
    for name in _PATH_SETTINGS:
        if parameters[name] and Path(parameters[name]).exists():  # A folder can name a person.
            parameters[name] = Path(parameters[name]).name
    return {
        "textcnn_version": textcnn.__version__,
        "code_revision": code_revision(),
        "data_revision": data_revision,
        "data_hash": data.fingerprint(),
        "rows": len(data),
        "parameters": parameters,
    }
