"""YAML files: Rasa's training data, or any layout that a JSON file could have."""

import re
from typing import Any

import yaml

from textcnn.base import limits
from textcnn.data.formats.decoding import TextFile
from textcnn.data.formats.records import table_from_document
from textcnn.data.table import Source, Table
from textcnn.errors import DataError

_RASA_START = re.compile(r"^nlu:\s*$", re.MULTILINE)
# This loader keeps every value as it was typed, so the intents `no` and `01` stay what they are.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def is_yaml(start: str, ending: str) -> bool:
    return ending in (".yml", ".yaml") or bool(_RASA_START.search(start))


def read_yaml(file: TextFile, source: Source) -> Table:
    content = file.whole("a YAML file", limits.YAML_BYTES)
    try:
        _check_structure(content, source.name)
        document: Any = yaml.load(content, _LOADER)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise DataError(f"{source.name} is not valid YAML: {cause[:300]}. Correct it.") from error
    return table_from_document(document or [], source)


def _check_structure(content: str, name: str) -> None:
    """Refuse what would make a small file take much time or memory to load."""
    depth = 0
    for event in yaml.parse(content, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.JSON_DEPTH:
            raise DataError(f"Cannot read {name}: {limits.TooDeepError()}.")
        if isinstance(event, yaml.AliasEvent):
            raise DataError(
                f"{name} uses the YAML alias *{event.anchor}, and aliases are not read. Write the "
                "value out in its place."
            )
