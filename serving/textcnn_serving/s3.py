"""What is particular to S3: its credentials, how a bucket is addressed, and its errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from textcnn.errors import StorageError, require_extra

# In a pipeline's pod the plain names belong to KFP's own artifact store, so ours have this prefix.
PREFIX = "TEXTCNN_"
VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL", "AWS_DEFAULT_REGION")
_OF_ANOTHER_STORE = (*VARIABLES, "AWS_SESSION_TOKEN", "AWS_REGION")
# How Alibaba, Tencent, Huawei and Volcengine say that the bucket must be in the host's name
_NEEDS_VIRTUAL_HOST = (
    "SecondLevelDomainForbidden",
    "PathStyleDomainForbidden",
    "VirtualHostDomainRequired",
    "InvalidPathAccess",
)


def adopt_prefixed_variables() -> None:
    """Make them the plain ones, for this process alone. KFP's launcher is its parent."""
    ours = {name: os.environ[PREFIX + name] for name in VARIABLES if PREFIX + name in os.environ}
    if ours:
        for name in [name for name in os.environ if name.startswith(_OF_ANOTHER_STORE)]:
            del os.environ[name]
        os.environ.update(ours)


def file_system(bucket: str) -> Any:
    return _connection(bucket, *(os.environ.get(name) for name in VARIABLES), os.getpid())


@lru_cache(maxsize=8)
def _connection(bucket: str, *_identity: object) -> Any:
    system = _connect()
    try:
        system.call_s3("list_objects_v2", Bucket=bucket, MaxKeys=1)
    except OSError as error:  # Any other fault shows in the request that is really wanted.
        if error_code(error) in _NEEDS_VIRTUAL_HOST:
            return _connect(s3={"addressing_style": "virtual"})
    return system


def _connect(**options: Any) -> Any:
    import s3fs

    return s3fs.S3FileSystem(
        endpoint_url=os.environ.get("AWS_ENDPOINT_URL") or None,  # so that two stores are unequal
        skip_instance_cache=True,
        use_listings_cache=False,  # A pointer that is followed must never be stale.
        config_kwargs={
            "retries": {"max_attempts": 1},  # s3fs tries again by itself.
            # Many stores refuse the checksums that Amazon's client adds by default.
            "request_checksum_calculation": "when_required",
            "response_checksum_validation": "when_required",
            **options,
        },
    )


def error_code(error: OSError) -> str | None:
    """The store's own name for a fault that s3fs has translated."""
    code: str | None = getattr(error.__cause__, "response", {}).get("Error", {}).get("Code")
    return code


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
