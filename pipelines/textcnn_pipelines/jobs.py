"""A run as the user asks for it, and the arguments that its pipeline takes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textcnn.errors import TextCNNError
from textcnn.settings import DataSettings, Settings
from textcnn_components.sources import DEMO
from textcnn_pipelines.cluster import CLAIM
from textcnn_pipelines.training import GPU_TOLERATION
from textcnn_serving.rollout import Rollout

Arguments = Mapping[str, Any]  # by the names of a pipeline function's parameters


@dataclass(frozen=True)
class Job:
    """What is None gets a default, which depends on whether the job runs on a cluster."""

    pipeline: str
    settings: Settings
    on_cluster: bool
    data: str | None
    repository: str
    revision: str
    registry: str | None
    model: str | None
    output: str | None
    shard_rows: int
    gpus: int
    gpu_type: str
    deploy: bool | None
    rollout: Rollout

    @property
    def registry_uri(self) -> str:
        return self.registry or self._place("registry", "registry")

    def arguments(self) -> Arguments:
        by_name = {"training": self._training, "batch": self._batch, "monitoring": self._monitoring}
        return by_name[self.pipeline]()

    def _place(self, on_volume: str, local: str) -> str:
        return f"pvc://{CLAIM}/{on_volume}" if self.on_cluster else local

    def _training(self) -> Arguments:
        return {
            "data_uri": self.data or self._stated_data(),
            "data_repository": self.repository,
            "data_revision": self.revision,
            "settings": self.settings.model_dump_json(),
            "registry_uri": self.registry_uri,
            "gpu_count": str(self.gpus),
            "gpu_type": self.gpu_type,
            "gpu_toleration": GPU_TOLERATION | {"key": self.gpu_type},
            "deploy_model": self.on_cluster if self.deploy is None else self.deploy,
            "service_name": self.rollout.name,
            "namespace": self.rollout.namespace,
            "runtime": self.rollout.runtime,
            "canary_percent": self.rollout.canary_percent,
        }

    def _stated_data(self) -> str:
        path = self.settings.data.path
        is_demo = path == DataSettings().path and not self.repository
        downloaded = Path(path).is_file() and Path(path).stat().st_size > 0 and not self.on_cluster
        return DEMO if is_demo and not downloaded else path

    def _batch(self) -> Arguments:
        if not (self.data and self.output and self.data != self.output):
            raise TextCNNError("The batch pipeline needs --data, and another file as --output.")
        reading = self.settings.data
        return {
            "data_uri": self.data,
            "data_repository": self.repository,
            "data_revision": self.revision,
            "output_uri": self.output,
            "model_uri": self.model or self.registry_uri,
            "text_column": reading.text or "",
            "sheet": reading.sheet or "",
            "separator": reading.separator or "",
            "shard_rows": self.shard_rows,
        }

    def _monitoring(self) -> Arguments:
        drift = self.settings.drift
        daily = {"by": "day", "last_days": 1} if self.on_cluster else {}
        return {
            "traffic_uri": self.data or self._place("traffic", drift.path),
            "workspace_uri": self.output or self._place("workspace", "drift-workspace"),
            "model_uri": self.model or self.registry_uri,
            "settings": json.dumps({"drift": daily | drift.model_dump(exclude_none=True)}),
        }


def claims_in(arguments: Arguments) -> tuple[str, ...]:
    """The volume claims that the URIs name. A path of this machine means nothing in a pod."""
    uris = {name: uri for name, uri in arguments.items() if name.endswith("_uri") and uri != DEMO}
    for name, uri in uris.items():
        if "://" not in uri and not (name == "data_uri" and arguments["data_repository"]):
            raise TextCNNError(
                f"A cluster cannot read {uri}. Use pvc://, s3://, or --repo for data."
            )
    return tuple(sorted({uri.split("/")[2] for uri in uris.values() if uri.startswith("pvc://")}))
