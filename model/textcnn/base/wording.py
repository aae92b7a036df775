"""The sentences of reports, in English and Chinese."""

import string
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any


class _Plurals(string.Formatter):
    """Also lets a number choose a word's form, as in `{rows:text|texts}`."""

    def format_field(self, value: Any, format_spec: str) -> str:
        one, bar, several = format_spec.partition("|")
        return (one if value == 1 else several) if bar else format(value, format_spec)


@dataclass(frozen=True)
class Sentence:
    key: str  # in templates/wording.yaml
    values: Mapping[str, Any] = field(default_factory=dict)
    package: str = "textcnn"  # that has the file

    def in_language(self, language: str) -> str:
        return _Plurals().vformat(_wording(self.package)[self.key][language], (), self.values)


@cache
def _wording(package: str) -> dict[str, dict[str, str]]:
    from importlib import resources  # A first prediction should not wait for these.

    import yaml

    file = resources.files(package) / "templates" / "wording.yaml"
    wording: dict[str, dict[str, str]] = yaml.safe_load(file.read_bytes())
    return wording
