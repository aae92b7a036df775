"""The sentences of the report, in English and Chinese."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

import yaml


@dataclass(frozen=True)
class Sentence:
    key: str  # in templates/wording.yaml
    values: Mapping[str, Any]

    def in_language(self, language: str) -> str:
        return _wording()[self.key][language].format(**self.values)


@cache
def _wording() -> dict[str, dict[str, str]]:
    file = resources.files("textcnn.evaluation") / "templates" / "wording.yaml"
    wording: dict[str, dict[str, str]] = yaml.safe_load(file.read_bytes())
    return wording
