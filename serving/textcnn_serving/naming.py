"""Giving each model of a server its name, and a log of its own."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path

from textcnn.base.model_names import DEFAULT_NAME, NAME_PATTERN, check_name
from textcnn.errors import SettingsError
from textcnn.traffic.folders import claim_folder
from textcnn.traffic.ids import IdHasher
from textcnn.traffic.writing import LogSettings
from textcnn_serving.options import NamedModel


def named_models(
    paths: Sequence[str], registries: Sequence[str], name: str | None
) -> list[NamedModel]:
    """Each of `paths` and `registries` may be written NAME=PLACE."""
    if bool(paths) == bool(registries):
        raise SettingsError("Give a MODEL or --registry URI: one of the two.")
    stated = [_split(argument) for argument in paths or registries]
    if name and (len(stated) > 1 or stated[0][0]):
        raise SettingsError("--name is for one model. Name each of several, as in topic=PATH.")
    only_name = (name or DEFAULT_NAME) if len(stated) == 1 else None
    places: dict[str, str] = {}
    for own_name, place in stated:
        chosen = own_name or only_name or _name_from(place)
        check_name(chosen)
        if chosen in places:
            raise SettingsError(
                f"{places[chosen]} and {place} would both be called '{chosen}'. Name each, as in "
                f"topic={place}."
            )
        places[chosen] = place
    return [
        NamedModel(chosen, path=Path(place)) if paths else NamedModel(chosen, registry=place)
        for chosen, place in places.items()
    ]


def with_logs(models: Sequence[NamedModel], log: LogSettings) -> list[NamedModel]:
    logged = []
    for model in models:
        folder = claim_folder(Path(log.folder), model.name, is_alone=len(models) == 1)
        IdHasher(folder, is_writer=True)  # A wrong key stops the command, not a worker.
        own_log = dataclasses.replace(log, folder=str(folder))
        logged.append(dataclasses.replace(model, log=own_log))
    return logged


def _split(argument: str) -> tuple[str | None, str]:
    named = re.fullmatch(f"({NAME_PATTERN})=(.+)", argument)
    return (named[1], named[2]) if named and not Path(argument).exists() else (None, argument)


def _name_from(place: str) -> str:
    path = Path(place).absolute()
    name = path.stem if path.is_file() else path.name
    if not re.fullmatch(NAME_PATTERN, name):
        raise SettingsError(
            f"'{name}' cannot be a model's name in a URL. Give it one, as in topic={place}."
        )
    return name
