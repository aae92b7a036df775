"""The services in a drift workspace, and which of them a log belongs to. Each follows one log."""

import json
import os
from contextlib import suppress
from pathlib import Path

from textcnn.base.model_names import DEFAULT_NAME
from textcnn.errors import SettingsError
from textcnn.inference.classifier import Classifier
from textcnn.traffic.folders import name_of, segments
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


def name_for_file(model: Classifier, workspace: Path) -> str:
    """That under which the model has been served, if there is one."""
    for history in histories_in(workspace):
        if any(window.model == model.file.base_version for window in history.windows):
            return history.name
    return DEFAULT_NAME


def name_for_log(log: Path, stated: str | None, workspace: Path, notes: list[str]) -> str:
    """The name that was stated, or that already follows the log, or that it was served under."""
    followed = {history.name: history.log for history in histories_in(workspace) if history.log}
    own = [name for name, folder in followed.items() if folder == log.resolve()]
    if stated and own and stated not in own:
        raise SettingsError(
            f"In {workspace}, the history of {log} is '{own[0]}'. Leave out --name to go on with "
            "it. For a second history, give another --name and another --workspace."
        )
    served_as = name_of(log) or DEFAULT_NAME
    name = stated or (own[0] if own and served_as not in own else served_as)
    other = followed.get(name)
    if not other or other == log.resolve() or not (other.is_dir() and segments(other)):
        return name
    taken = f"In {workspace}, the history '{name}' is that of the log {other}."
    spare = Path(path_from(workspace.resolve().parent, log)).as_posix()
    if stated or spare in followed:
        raise SettingsError(f"{taken} Give {log} another --name, or another --workspace.")
    notes.append(f"{taken} So this one's is '{spare}'. To choose its name, give --name.")
    return spare
