"""Making a user's own Git and DVC project."""

import dataclasses
import os
import shutil
import subprocess
import sys
from pathlib import Path

from textcnn.base.files import write_text
from textcnn.base.progress import OnProgress, tell
from textcnn.data.dataset import read_dataset
from textcnn.data.source import Source
from textcnn.errors import TextCNNError
from textcnn.settings import DataSettings
from textcnn.workflows.template import project_files
from textcnn_pipelines.inherited import INHERITED

_DVC = (sys.executable, "-m", "dvc")
_NO_IDENTITY = ("-c", "user.name=textcnn init", "-c", "user.email=init@textcnn.invalid")


def create_project(folder: Path, source: Source, on_progress: OnProgress) -> DataSettings:
    """`folder` may exist and hold other files. If anything fails, it is left as it was."""
    if not shutil.which("git"):
        raise TextCNNError("A project needs Git, which is not installed. Install it first.")
    if str(source.path) == "-":
        raise TextCNNError("A project needs a file, not standard input. Save the rows first.")
    tell(on_progress, read_dataset(source).notes)
    copies = {
        f"data/{path.resolve().name}": path for path in (source.path, source.label_names) if path
    }
    data = _settings(source, *copies)
    files = project_files(data) | {INHERITED.name: "{}\n"}
    _check_room(
        folder, [*files, ".dvc", *(x for x in copies if not _is_same(folder / x, copies[x]))]
    )
    existed = folder.exists()
    before = _paths_in(folder)
    try:
        for name, content in files.items():
            write_text(folder / name, content)
        for name, original in copies.items():
            _copy(original, folder / name)
        _track(folder, list(files), list(copies))
    except BaseException:
        for path in sorted(_paths_in(folder) - before) if existed else [folder]:
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(
                missing_ok=True
            )
        raise
    return data


def _settings(source: Source, path: str, label_names: str | None = None) -> DataSettings:
    options = dataclasses.asdict(source)
    options.update(path=path, label_names=label_names)
    return DataSettings(**{name: options[name] for name in DataSettings.model_fields})


def _check_room(folder: Path, names: list[str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise TextCNNError(f"{folder} is a file. Name a folder for the project.")
    if taken := [name for name in names if (folder / name).exists()]:
        raise TextCNNError(f"{folder} already has {', '.join(taken)}. Choose a new folder.")


def _paths_in(folder: Path) -> set[Path]:
    return {*folder.glob("*"), *folder.glob("data/*"), *folder.glob(".github/**/*")}


def _is_same(path: Path, other: Path) -> bool:
    return path.exists() and path.samefile(other)


def _copy(original: Path, target: Path) -> None:
    if _is_same(target, original):
        return
    if target.resolve().is_relative_to(original.resolve()):
        raise TextCNNError(
            f"The project cannot be inside its data, {original}. Choose another folder."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    (shutil.copytree if original.is_dir() else shutil.copyfile)(original, target)


def _track(folder: Path, files: list[str], data: list[str]) -> None:
    if not (folder / ".git").exists():
        _run(folder, "git", "init", "--quiet", "--initial-branch=main")
    _run(folder, *_DVC, "init", "--quiet")
    for option in ("core.analytics", "core.check_update"):
        _run(folder, *_DVC, "config", option, "false")
    _run(folder, *_DVC, "add", "--quiet", "--", *data)
    tracked = [*files, ".dvc", ".dvcignore", "data/.gitignore", *(f"{name}.dvc" for name in data)]
    git = "git", "--literal-pathspecs"
    _run(folder, *git, "add", "--", *tracked)
    # DVC's experiments need a first commit, so there must be one even if Git knows nobody.
    known = subprocess.run(["git", "var", "GIT_AUTHOR_IDENT"], cwd=folder, capture_output=True)
    identity = () if known.returncode == 0 else _NO_IDENTITY
    _run(
        folder,
        *git,
        *identity,
        "commit",
        "--quiet",
        "-m",
        "Start a textcnn project",
        "--",
        *tracked,
    )


def _run(folder: Path, *command: str) -> None:
    environment = os.environ | {
        "DVC_NO_ANALYTICS": "1",
        "PYTHONUTF8": "1",
    }  # Git's output is UTF-8.
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        program = "DVC" if command[0] == sys.executable else "Git"
        raise TextCNNError(f"{program} could not set up {folder}: {done.stderr.strip()[-500:]}")
