"""Changing an object in S3 without losing another writer's change.

That takes conditional writes. Some stores and old clients drop the condition without a word, some
refuse it, and they disagree on whether an ETag has quotes. So each folder is tried out once.
"""

import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from textcnn.errors import StorageError
from textcnn_serving.s3 import error_code

SINGLE_PUBLISHER = "single-publisher"  # an object by which the user vouches that there is no race
_CONFLICTS = ("PreconditionFailed", "ConditionalRequestConflict", "412")
_UNSUPPORTED = ("NotImplemented", "501", "InvalidArgument", "InvalidRequest")
_ATTEMPTS = 50


def update(system: Any, path: str, change: Callable[[bytes | None], bytes]) -> None:
    """The write is refused if the object changed after it was read. Then it is read again."""
    quote = check_updatable(system, path)
    for _ in range(_ATTEMPTS):
        try:
            # The tag is read first. If the content is newer than it, the write fails.
            condition = {"IfMatch": _tag(system, path, quote or "")}
            content = system.cat_file(path)
        except FileNotFoundError:
            condition = {"IfNoneMatch": "*"}
            content = None
        if _put(system, path, change(content), **({} if quote is None else condition)):
            return
    raise StorageError(f"s3://{path} keeps being changed by others. Try again.")


def check_updatable(system: Any, path: str) -> str | None:
    """Gives the quote that an ETag needs here, or None if the user has waived conditions."""
    folder = path.rpartition("/")[0]
    quote = _working_quote(system, folder)
    if quote is None and not system.exists(f"{folder}/{SINGLE_PUBLISHER}"):
        raise StorageError(
            f"The store of s3://{folder} does not honour conditional writes, so two publishers at "
            "once could undo each other. If only one person or pipeline ever publishes there, say "
            f"so by creating an empty object s3://{folder}/{SINGLE_PUBLISHER}. Otherwise keep the "
            "registry in a folder or on a volume."
        )
    return quote


@lru_cache(maxsize=16)
def _working_quote(system: Any, folder: str) -> str | None:
    """None unless a wrong condition stops a write, and a right one lets it through."""
    path = f"{folder}/.trial-{uuid.uuid4().hex}"
    try:
        if not _put(system, path, b"1", IfNoneMatch="*") or _put(
            system, path, b"2", IfNoneMatch="*"
        ):
            return None
        for quote in ('"', ""):
            tag = _tag(system, path, quote)
            if _put(system, path, b"3", IfMatch=tag):
                return None if _put(system, path, b"4", IfMatch=tag) else quote
        return None
    except OSError as error:
        if error_code(error) in _UNSUPPORTED:
            return None
        raise
    finally:
        with suppress(OSError):  # A publisher need not have the right to delete.
            system.rm_file(path)


def _tag(system: Any, path: str, quote: str) -> str:
    return quote + str(system.info(path)["ETag"]).strip('"') + quote


def _put(system: Any, path: str, content: bytes, **condition: str) -> bool:
    """False if the condition does not hold."""
    bucket, key, _ = system.split_path(path)
    try:
        system.call_s3("put_object", Bucket=bucket, Key=key, Body=content, **condition)
    except OSError as error:
        if error_code(error) not in _CONFLICTS:
            raise
        return False
    return True
