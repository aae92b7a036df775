"""The names in a drift workspace, and which of them a log belongs to. Each follows one log."""

import json
import os
from contextlib import suppress
from pathlib import Path

from textcnn.base.model_names import DEFAULT_NAME
from textcnn.errors import SettingsError
from textcnn.inference.classifier import Classifier
from textcnn.traffic.folders import name_of
from textcnn.traffic.reading import segments
from textcnn_monitoring.history import DAMAGED, History


def histories_in(workspace: Path) -> list[History]:
    histories = []
    for path in sorted(workspace.glob("*/metadata.json")):
        name = path.parent.name
        with suppress(*DAMAGED):
            name = str(json.loads(path.read_bytes())["name"])
        histories.append(History(path.parent, name))
    return histories


def path_from(workspace: Path, log: Path) -> str:
    """Relative, so that a project can be moved."""
    with suppress(ValueError):  # On Windows, they may be on different drives.
        return os.path.relpath(log.resolve(), workspace.resolve())
    return str(log.resolve())


def name_for_check(model: Classifier, workspace: Path) -> str:
    """That under which the model has been served, if there is one."""
    for history in histories_in(workspace):
        if any(entry.model == model.file.base_version for entry in history.windows):
            return history.name
    return DEFAULT_NAME


def name_for_log(log: Path, stated: str | None, workspace: Path, notes: list[str]) -> str:
    """The name that was stated, or that already follows the log, or that it was served under."""
    followed = {
        history.name: (workspace.resolve() / history.record.log).resolve()
        for history in histories_in(workspace)
        if history.record.log
    }
    own = next((name for name, folder in followed.items() if folder == log.resolve()), None)
    name = stated or own or name_of(log) or DEFAULT_NAME
    other = followed.get(name)
    if not other or other == log.resolve() or not (other.is_dir() and segments(other)):
        return name
    taken = f"In {workspace}, the history '{name}' is that of the log {other}."
    spare = Path(path_from(workspace.resolve().parent, log)).as_posix()
    if stated or spare in followed:
        raise SettingsError(f"{taken} Give {log} another --name, or another --workspace.")
    notes.append(f"{taken} So this one's is '{spare}'. To choose its name, give --name.")
    return spare
