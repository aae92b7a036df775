"""What a server is started with, whichever runtime it is."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from textcnn.base.sampling import SPOT_CHECK_SHARE
from textcnn.errors import ModelFileError, SettingsError
from textcnn.http.sockets import address
from textcnn.traffic.writing import LogSettings
from textcnn.workflows.feedback_requests import Reach

MODEL_FILE = "model.textcnn"  # its name in an archive, and in a folder that KServe mounts
POINTER = "current.json"  # in a registry
GRACE_SECONDS = 25  # for requests in flight at SIGTERM; Kubernetes waits 30


@dataclass(frozen=True)
class NamedModel:
    """It has a `path` to serve, or else a `registry` to follow."""

    name: str
    path: Path | None = None
    registry: str | None = None
    log: LogSettings | None = None


@dataclass(frozen=True)
class ServerOptions:
    host: str = "127.0.0.1"
    port: int = 8080
    grpc_port: int | None = None
    origins: tuple[str, ...] = ()  # whose pages a browser lets read the answers
    collector: str | None = None  # the URL of one, to pass feedback on to
    spot_check_share: float = SPOT_CHECK_SHARE

    def __post_init__(self) -> None:
        if not 0 <= self.spot_check_share <= 1:
            raise SettingsError("--spot-check is a share from 0 to 1, such as 0.02.")
        if self.collector and not self.collector.startswith(("http://", "https://")):
            raise SettingsError("Write --feedback-to as a URL, such as http://collector:8090.")
        for origin in self.origins:
            if not re.fullmatch(r"\*|[a-z][a-z-]*://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d+)?", origin):
                raise SettingsError(
                    f"{origin!r} is not an origin. Write it without a path, as in "
                    "https://desk.example.com."
                )

    def feedback_url(self, name: str) -> str | None:
        return self.collector and f"{self.collector.rstrip('/')}/v1/models/{name}:feedback"

    @property
    def reach(self) -> Reach:
        return Reach(self.host, self.origins)

    @property
    def url(self) -> str:
        return f"http://{address(self.host, self.port)}"


def find_model(path: Path, *patterns: str) -> Path:
    """`path`, or the one file in that folder that matches the first pattern that any file does."""
    if not path.is_dir():
        return path
    if (path / POINTER).is_file():  # a registry
        path = path / "versions" / json.loads((path / POINTER).read_bytes())["version"]
    matches = next(filter(None, (sorted(path.glob(pattern)) for pattern in patterns)), [])
    if len(matches) != 1:
        wanted = " or ".join(patterns)
        raise ModelFileError(
            f"{path} holds {len(matches)} files like {wanted}. Name the model's file."
        )
    return matches[0]
