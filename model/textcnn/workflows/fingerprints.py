"""Hashes of what a stage depends on besides its declared inputs: the code, and named files."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import textcnn
from textcnn.settings import Settings

# For each stage, the settings that may name a file or a folder
FILE_SETTINGS = {
    "prepare": ("data.label_names", "data.class_map"),
    "train": (
        "train.pretrained",
        "train.teacher",
        "train.unlabelled",
        "train.classes",
        "train.start_from",
    ),
}


def code_fingerprint(packages: Iterable[Path] = ()) -> dict[str, str]:
    """The hash tells apart two installs with the same version number, such as two commits."""
    hashes = {
        folder.name: content_hash(folder) for folder in (Path(textcnn.__file__).parent, *packages)
    }
    return {"version": textcnn.__version__, **hashes}


def named_files(settings: Settings, stage: str) -> dict[str, str]:
    """The stage's settings that are set, with their values."""
    values = {
        key: getattr(getattr(settings, key.split(".")[0]), key.split(".")[1])
        for key in FILE_SETTINGS[stage]
    }
    return {key: value for key, value in values.items() if value}


def named_file_hashes(settings: Settings, stage: str) -> dict[str, str]:
    """A setting that names no file here, such as a Hugging Face model, is left out."""
    paths = {key: Path(value) for key, value in named_files(settings, stage).items()}
    return {key: content_hash(path) for key, path in paths.items() if path.exists()}


def content_hash(path: Path) -> str:
    """Of a file, or of a folder's files and their names."""
    digest = hashlib.sha256()
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.is_file() and "__pycache__" not in file.relative_to(path).parts:
            with file.open("rb") as content:
                digest.update(file.relative_to(path).as_posix().encode("utf-8", "surrogateescape"))
                digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()
