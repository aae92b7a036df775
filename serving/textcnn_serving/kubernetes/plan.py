"""What a rollout is asked to do."""

from dataclasses import dataclass

from textcnn.errors import SettingsError

# runtime: the ServingRuntime in serving/manifests/runtimes, whose model format has the same name
RUNTIMES = {"kserve": "textcnn-kserve", "torchserve": "textcnn-torchserve"}
COLLECTOR = "http://textcnn-collector:8090"  # from monitoring/manifests


@dataclass(frozen=True)
class Rollout:
    name: str = "textcnn"
    namespace: str = ""  # empty for the pod's own, or that of kubectl's context
    runtime: str = ""  # empty keeps the service's. A new service gets torchserve.
    canary_percent: int = 0
    s3_secret: str = ""
    collector: str = COLLECTOR  # where a service that has no logger sends its traffic; or empty
    url: str = ""  # where the service answers, if not at the address that KServe gives it
    timeout_seconds: float = 600

    def __post_init__(self) -> None:
        if self.runtime not in ("", *RUNTIMES) or not 0 <= self.canary_percent <= 100:
            raise SettingsError(
                "The runtime is kserve or torchserve, and the canary from 0 to 100 percent."
            )
