"""An InferenceService at one moment."""

import copy
from dataclasses import dataclass

from textcnn_serving.kubernetes.definition import MODE, Object
from textcnn_serving.kubernetes.places import CANARY

SOURCE = "internal.serving.kserve.io/storage-initializer-sourceuri"  # on the pods of a model


@dataclass(frozen=True)
class State:
    service: Object
    deployment: Object | None = None  # in Standard mode, that of `storage_uri`

    @property
    def predictor(self) -> Object:
        return dict(self.service["spec"]["predictor"])

    @property
    def canaries(self) -> list[Object]:
        """In Standard mode. Those with other names than ours are its owner's."""
        return list(self.service["spec"].get("canary") or ())

    @property
    def canary(self) -> Object | None:
        return next((x for x in self.canaries if x["predictor"].get("name") == CANARY), None)

    @property
    def status(self) -> Object:
        return dict(self.service.get("status", {}))

    @property
    def storage_uri(self) -> str:
        """Of the newest version, which is the canary if there is one."""
        predictor = self.canary["predictor"] if self.canary else self.predictor
        return str(predictor.get("model", {}).get("storageUri", ""))

    @property
    def version(self) -> str:
        return self.storage_uri.rstrip("/").rpartition("/")[2]

    @property
    def deployment_name(self) -> str:
        own = CANARY if self.canary else self.predictor.get("name")
        return "-".join(filter(None, [self.service["metadata"]["name"], own, "predictor"]))

    @property
    def canary_percent(self) -> int | None:
        """None if all the traffic is meant for `version`."""
        if self.canary:
            return int(self.canary["trafficPercent"])
        percent = self.predictor.get("canaryTrafficPercent") if self.is_knative else None
        return None if percent in (None, 100) else int(percent)

    @property
    def is_knative(self) -> bool:
        stated = self.service["metadata"].get("annotations", {}).get(MODE)
        return (self.status.get("deploymentMode") or stated) in ("Knative", "Serverless")

    def with_storage_uri(self, uri: str) -> "State":
        service = copy.deepcopy(self.service)
        service["spec"]["predictor"]["model"]["storageUri"] = uri
        return State(service, self.deployment)
