"""What is particular to S3: its credentials, its errors, and its conditional writes."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from textcnn.errors import StorageError, require_extra

# In a pipeline's pod the plain names belong to KFP's own artifact store, so ours have this prefix.
PREFIX = "TEXTCNN_"
VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL", "AWS_DEFAULT_REGION")
_OF_ANOTHER_STORE = (*VARIABLES, "AWS_SESSION_TOKEN", "AWS_REGION")
_CONFLICTS = ("PreconditionFailed", "ConditionalRequestConflict")
_ATTEMPTS = 50


def adopt_prefixed_variables() -> None:
    """Make them the plain ones, for this process alone. KFP's launcher is its parent."""
    ours = {name: os.environ[PREFIX + name] for name in VARIABLES if PREFIX + name in os.environ}
    if ours:
        for name in [name for name in os.environ if name.startswith(_OF_ANOTHER_STORE)]:
            del os.environ[name]
        os.environ.update(ours)


def file_system() -> Any:
    return _connection(*(os.environ.get(name) for name in VARIABLES), os.getpid())


@lru_cache(maxsize=4)
def _connection(*_identity: object) -> Any:
    import s3fs

    return s3fs.S3FileSystem(
        skip_instance_cache=True,
        config_kwargs={"retries": {"max_attempts": 1}},  # s3fs tries again by itself.
        use_listings_cache=False,  # A pointer that is followed must never be stale.
    )


@contextmanager
def explained_errors(uri: str) -> Iterator[None]:
    require_extra("s3")
    from botocore.exceptions import BotoCoreError, NoCredentialsError

    names = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (on a cluster, in the --s3-secret)"
    try:
        yield
    except NoCredentialsError as error:
        raise StorageError(f"There are no credentials for {uri}. Set {names}.") from error
    except PermissionError as error:
        raise StorageError(
            f"S3 refused access to {uri} ({str(error).rstrip('.')}). Check {names}, and what they "
            "may do in this bucket."
        ) from error
    except FileNotFoundError as error:
        raise StorageError(f"Cannot use {uri} ({error}). Check the bucket's name.") from error
    except BotoCoreError as error:
        raise StorageError(f"Cannot reach {uri} ({error}). Check AWS_ENDPOINT_URL.") from error


def update(system: Any, path: str, change: Callable[[bytes | None], bytes]) -> None:
    """The write is refused if the object changed after it was read. Then it is read again."""
    bucket, key, _ = system.split_path(path)
    for _ in range(_ATTEMPTS):
        try:
            # The tag is read first. If the content is newer than it, the write fails.
            condition, content = {"IfMatch": system.info(path)["ETag"]}, system.cat_file(path)
        except FileNotFoundError:
            condition, content = {"IfNoneMatch": "*"}, None
        changed = change(content)
        try:
            system.call_s3("put_object", Bucket=bucket, Key=key, Body=changed, **condition)
            return
        except OSError as error:
            details = getattr(error.__cause__, "response", {}).get("Error", {})
            if details.get("Code") not in _CONFLICTS:
                raise
    raise StorageError(f"s3://{path} keeps being changed by others. Try again.")
