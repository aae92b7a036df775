"""Callers' ids as the log stores them. One may be a phone number, so that is a keyed hash."""

import hmac
import os
import re
import secrets
from collections.abc import Sequence
from pathlib import Path

from textcnn.base.files import write_once, write_text
from textcnn.errors import SettingsError
from textcnn.traffic.folders import CHECK_FILE, segments

Ids = Sequence[str | None]  # the caller's, for each text
KEY_VARIABLE = "TEXTCNN_ID_KEY"
KEY_FILE = "id.key"


class IdHasher:
    """Refuses any key but the one that the log's ids were hashed with."""

    def __init__(self, folder: Path, *, is_writer: bool = False) -> None:
        key_file, check_file = folder / KEY_FILE, folder / CHECK_FILE
        self._key = os.environ.get(KEY_VARIABLE) or _content(key_file)
        recorded = _content(check_file) or _check_of(_content(key_file) or self._key)
        is_logs_key = self._key and recorded == _check_of(self._key)
        if not is_logs_key and any(b'"id":' in path.read_bytes() for path in segments(folder)):
            fault = "another key" if self._key else "a key that is missing"
            raise SettingsError(
                f"The ids in {folder} were hashed with {fault}, so none would match. Restore "
                f"{key_file}, or set {KEY_VARIABLE} as it was. If the key is lost, log to a new "
                "folder. This one can still take labels by text."
            )
        if is_writer:  # Of those that share a folder, the first makes the key.
            self._key = self._key or write_once(key_file, secrets.token_hex(32), 0o600)
            if _content(check_file) != _check_of(self._key):
                write_text(check_file, _check_of(self._key))

    def __call__(self, name: str) -> str:
        plain = re.sub(r"^(\d+)\.0$", r"\1", name.strip())  # as pandas writes a whole number
        return _hashed(self._key, plain)


def _hashed(key: str, text: str) -> str:
    return hmac.digest(key.encode(), text.encode("utf-8", "replace"), "sha256")[:8].hex()


def _check_of(key: str) -> str:
    return _hashed(key, "")  # No id is empty.


def _content(path: Path) -> str:
    return path.read_text("utf-8") if path.exists() else ""
