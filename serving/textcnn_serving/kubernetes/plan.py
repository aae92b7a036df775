"""What a rollout is asked to do."""

from dataclasses import dataclass

from textcnn.base.model_names import DEFAULT_NAME
from textcnn.errors import SettingsError
from textcnn_serving.kubernetes.places import RUNTIMES, Places


@dataclass(frozen=True)
class Rollout:
    name: str = DEFAULT_NAME
    namespace: str = ""  # empty for the pod's own, or that of kubectl's context
    runtime: str = ""  # empty keeps the service's. A new service gets torchserve.
    canary_percent: int = 0
    s3_secret: str = ""
    collector: str | None = None  # for a service with no logger. None is its own, and "" none.
    url: str = ""  # where the service answers, if not at the address that KServe gives it
    timeout_seconds: float = 600

    def __post_init__(self) -> None:
        if self.runtime not in ("", *RUNTIMES) or not 0 <= self.canary_percent <= 100:
            raise SettingsError(
                "The runtime is kserve or torchserve, and the canary from 0 to 100 percent."
            )

    @property
    def places(self) -> Places:
        return Places(self.name)

    @property
    def collector_url(self) -> str:
        return self.places.collector_url if self.collector is None else self.collector
