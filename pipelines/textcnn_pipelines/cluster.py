"""What a compiled pipeline fixes about its cluster: images, volumes and credentials."""

from dataclasses import dataclass
from typing import Any

from kfp import kubernetes

from textcnn_components.component import IMAGE
from textcnn_serving import s3
from textcnn_serving.storage import PVC_ROOT

CLAIM = "textcnn"  # from monitoring/manifests
DAILY_DRIFT = {"by": "day", "last_days": 1}  # what the monitoring pipeline checks there


@dataclass(frozen=True)
class Cluster:
    image: str = IMAGE
    train_image: str | None = None  # the CUDA build
    claims: tuple[str, ...] = (CLAIM,)
    s3_secret: str | None = None

    def step(self, task: Any, *, image: str | None = None) -> Any:
        task.set_container_image(image or self.image)
        return task.set_cpu_request("1").set_memory_request("2Gi")

    def storage_step(self, task: Any, *, cached: bool = False) -> Any:
        """A step that reads or changes the world. Cache it only if an input says what it reads."""
        for claim in self.claims:
            kubernetes.mount_pvc(task, claim, f"{PVC_ROOT}/{claim}")
        if self.s3_secret:
            keys = {key: s3.PREFIX + key for key in s3.VARIABLES}
            kubernetes.use_secret_as_env(task, self.s3_secret, keys, optional=True)
        return self.step(task).set_caching_options(cached)
