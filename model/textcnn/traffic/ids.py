"""Callers' ids as the log stores them. One may be a phone number, so that is a keyed hash."""

import hmac
import os
import re
import secrets
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from textcnn.base.files import write_once

Ids = Sequence[str | None]  # the caller's, for each text
KEY_VARIABLE = "TEXTCNN_ID_KEY"
KEY_FILE = "id.key"


class IdHasher:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __call__(self, name: str) -> str:
        plain = re.sub(r"^(\d+)\.0$", r"\1", name.strip())  # as pandas writes a whole number
        return hmac.digest(self._key, plain.encode("utf-8", "replace"), "sha256")[:8].hex()

    @cached_property
    def _key(self) -> bytes:
        """Of all the writers that share a folder, the first makes the key."""
        if stated := os.environ.get(KEY_VARIABLE):
            return stated.encode()
        return write_once(self._folder / KEY_FILE, secrets.token_hex(32), 0o600).encode()
