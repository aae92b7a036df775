"""What a project's next model inherits. Git does not hold the registry, so it holds this file."""

import json
from dataclasses import dataclass
from pathlib import Path

import yaml

from textcnn.base.files import write_json
from textcnn.base.progress import Note, OnProgress
from textcnn.errors import SettingsError
from textcnn.labels.inheritance import Inheritance
from textcnn.settings import Settings
from textcnn_serving.registry import Registry

INHERITED = Path("inherited.json")
NOTED = Path("data/inputs/targets.json")  # what the export stage depends on
_LOCK = Path("dvc.lock")
_SIZES_WITH_NOTHING_INHERITED = (19, 98)  # of NOTED, without and with the hash of a rules table


@dataclass(frozen=True)
class _Recorded:
    version: str | None  # of the model that it was taken from
    inheritance: Inheritance


def settle_inheritance(settings: Settings, on_progress: OnProgress) -> Inheritance:
    """From the registry if it is here, which updates the file. In a clone, from the file."""
    registry = Registry(settings.gate.registry)
    recorded = _read()
    if not (current := registry.current()):
        if not recorded and (settings.export.keep_targets or settings.export.keep_rules):
            _check_nothing_was_inherited(registry)
        return recorded.inheritance if recorded else Inheritance()
    recorded = recorded or _Recorded(None, Inheritance())
    settled = _Recorded(current, registry.load(current).sections.inheritance)
    if recorded.version and not registry.has(recorded.version):  # That was another registry.
        settled = _Recorded(recorded.version, settled.inheritance.on_top_of(recorded.inheritance))
    if settled.inheritance != recorded.inheritance:
        write_json(INHERITED, {"from": settled.version, **settled.inheritance.as_dict()})
        on_progress(Note(f"{INHERITED} now has the targets and rules of {current}. Commit it."))
    return settled.inheritance


def _read() -> _Recorded | None:
    if not INHERITED.exists():
        return None
    try:
        document = dict(json.loads(INHERITED.read_bytes()))
        return _Recorded(document.pop("from", None), Inheritance.from_dict(document))
    except (ValueError, TypeError) as error:
        raise SettingsError(
            f"{INHERITED} is damaged ({error}). Take it from Git again, or delete it where the "
            "registry is."
        ) from error


def _check_nothing_was_inherited(registry: Registry) -> None:
    lock = yaml.safe_load(_LOCK.read_bytes()) if _LOCK.exists() else {}
    for output in lock.get("stages", {}).get("inputs", {}).get("outs", ()):
        if (
            output["path"] == NOTED.as_posix()
            and output["size"] not in _SIZES_WITH_NOTHING_INHERITED
        ):
            raise SettingsError(
                f"This commit's model inherited targets or rules from {registry.uri}, which is not "
                f"here. Ask whoever has it to run `dvc repro`, and to commit {INHERITED}. To train "
                "without them, write {} into that file."
            )
