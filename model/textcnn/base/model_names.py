"""A name is a job, such as `topic`. It has one registry, one URL, one log and one history."""

import re

from textcnn.errors import SettingsError

DEFAULT_NAME = "textcnn"
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,62}"


def check_name(name: str) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise SettingsError(
            f"'{name}' cannot be a model's name in a URL. Use letters, digits and -."
        )
