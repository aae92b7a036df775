"""What a name's objects are called on a cluster. Two names share none of them."""

import re
from dataclasses import dataclass

from textcnn.base.model_names import DEFAULT_NAME
from textcnn.errors import SettingsError

RUNTIMES = ("kserve", "torchserve")
USER = 10001  # whom every image runs as
COLLECTOR_PORT = 8090
CANARY = "canary"  # the name of a canary's predictor
CLIENT_LABEL = "textcnn/client-of"  # on the pods, besides its predictors, that reach its collector
SERVICE_LABEL = "serving.kserve.io/inferenceservice"  # which KServe puts on a predictor's pods


@dataclass(frozen=True)
class Places:
    name: str = DEFAULT_NAME

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z]([a-z0-9-]{0,38}[a-z0-9])?", self.name):
            raise SettingsError(
                f"'{self.name}' cannot be a name on Kubernetes. Use up to 40 small letters, digits "
                "and -, and start with a letter."
            )
        if self.name.endswith(f"-{CANARY}"):
            raise SettingsError(f"A name cannot end in -{CANARY}: another's canary is called that.")

    def of(self, part: str) -> str:
        """Such as its `collector`, its `keys`, or one of RUNTIMES."""
        return f"{self.name}-{part}"

    def on_volume(self, path: str) -> str:
        """Its volume claim has its name."""
        return f"pvc://{self.name}/{path}"

    @property
    def collector_url(self) -> str:
        return f"http://{self.of('collector')}:{COLLECTOR_PORT}"
