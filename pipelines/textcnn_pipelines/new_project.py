"""Making a user's own Git and DVC project."""

import dataclasses
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from textcnn.base.files import write_text
from textcnn.base.model_names import DEFAULT_NAME, check_name
from textcnn.base.progress import OnProgress, tell
from textcnn.data.dataset import read_dataset
from textcnn.data.source import SIDE_FILES, Source
from textcnn.errors import TextCNNError
from textcnn.settings import DataSettings, load_settings
from textcnn.workflows.template import project_files
from textcnn_pipelines.inherited import INHERITED

_DVC = (sys.executable, "-m", "dvc")
_NO_IDENTITY = ("-c", "user.name=textcnn init", "-c", "user.email=init@textcnn.invalid")


def create_project(
    folder: Path, source: Source, name: str | None, on_progress: OnProgress
) -> tuple[Path, DataSettings]:
    """Gives the folder that it made. If anything fails, all is left as it was.

    `folder` may exist and hold other files. Inside a project, it becomes a second model of that.
    """
    if not shutil.which("git"):
        raise TextCNNError("A project needs Git, which is not installed. Install it first.")
    if str(source.path) == "-":
        raise TextCNNError("A project needs a file, not standard input. Save the rows first.")
    if (folder / "dvc.yaml").exists() and name:
        folder /= name
    elif (folder / "dvc.yaml").exists():
        raise TextCNNError(
            f"{folder} already has dvc.yaml. Choose a new folder or, to add a second model to that "
            "project, give it a --name."
        )
    project = _project_around(folder)
    name = name or (folder.resolve().name if project else DEFAULT_NAME)
    check_name(name)
    if project and name in _names_in(project):
        raise TextCNNError(f"The project {project} has a model called '{name}'. Choose a --name.")
    tell(on_progress, read_dataset(source).notes)
    originals = {x: path for x in ("path", *SIDE_FILES) if (path := getattr(source, x))}
    places = {option: f"data/{path.resolve().name}" for option, path in originals.items()}
    copies = {places[option]: path for option, path in originals.items()}
    options: dict[str, Any] = dataclasses.asdict(source) | places
    data = DataSettings(**{option: options[option] for option in DataSettings.model_fields})
    root = os.path.relpath(project, folder.resolve()).replace(os.sep, "/") if project else None
    files = project_files(data, name=name, root=root) | {INHERITED.name: "{}\n"}
    _check_room(
        folder, [*files, ".dvc", *(x for x in copies if not _is_same(folder / x, copies[x]))]
    )
    existed = folder.exists()
    before = _paths_in(folder)
    try:
        for place, content in files.items():
            write_text(folder / place, content)
        for place, original in copies.items():
            _copy(original, folder / place)
        own = [] if project else _start_repository(folder)
        _track(folder, [*files, *own], list(copies))
    except BaseException:
        for path in sorted(_paths_in(folder) - before) if existed else [folder]:
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(
                missing_ok=True
            )
        raise
    return folder, data


def _project_around(folder: Path) -> Path | None:
    """A project that `init` made. textcnn's own checkout is none, though it has a dvc.yaml."""
    for parent in folder.resolve().parents:
        if all((parent / name).exists() for name in (".dvc", "dvc.yaml", "params.yaml")):
            return None if (parent / "model" / "textcnn").is_dir() else parent
    return None


def _names_in(project: Path) -> set[str]:
    files = project / "params.yaml", *project.glob("*/params.yaml")
    return {load_settings(path).deploy.name for path in files}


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


def _start_repository(folder: Path) -> list[str]:
    """Gives what Git is to keep of it."""
    if not (folder / ".git").exists():
        _run(folder, "git", "init", "--quiet", "--initial-branch=main")
    _run(folder, *_DVC, "init", "--quiet")
    for option in ("core.analytics", "core.check_update"):
        _run(folder, *_DVC, "config", option, "false")
    return [".dvc", ".dvcignore"]


def _track(folder: Path, files: list[str], data: list[str]) -> None:
    _run(folder, *_DVC, "add", "--quiet", "--", *data)
    tracked = [*files, "data/.gitignore", *(f"{name}.dvc" for name in data)]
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
        "Add a textcnn model",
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
