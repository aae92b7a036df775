"""A run as the user asks for it, and the arguments that its pipeline takes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textcnn.base.git import checked_out
from textcnn.errors import TextCNNError
from textcnn.settings import DataSettings, Settings
from textcnn.workflows.fingerprints import named_files
from textcnn_components.run_inputs import HUB_SETTINGS
from textcnn_components.sources import DEMO
from textcnn_pipelines.cluster import DAILY_DRIFT
from textcnn_pipelines.training import GPU_TOLERATION
from textcnn_serving.kubernetes.plan import Rollout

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
    feedback: str | None = None

    @property
    def registry_uri(self) -> str:
        stated = self.settings.gate.registry
        return self.registry or (stated if "://" in stated else self._place("registry", stated))

    def arguments(self) -> Arguments:
        by_name = {"training": self._training, "batch": self._batch, "monitoring": self._monitoring}
        return by_name[self.pipeline]()

    def claims(self) -> tuple[str, ...]:
        """The volume claims that its inputs name. A path of this machine means nothing in a pod."""
        uris = {
            key: uri
            for key, uri in self.arguments().items()
            if key.endswith("_uri") and uri not in (DEMO, "")
        }
        if self.pipeline == "training":
            named = named_files(self.settings, "prepare") | named_files(self.settings, "train")
            if self.settings.export.rules:
                named["export.rules"] = self.settings.export.rules
            uris |= {
                k: x
                for k, x in named.items()
                if k not in HUB_SETTINGS or "://" in x or Path(x).exists()
            }
        for key, uri in uris.items():
            in_repository = self.repository and (key == "data_uri" or not key.endswith("_uri"))
            if "://" not in uri and not in_repository:
                raise TextCNNError(
                    f"A cluster cannot read {uri}. Use pvc://, s3://, or a path in --repo."
                )
        return tuple(
            sorted({uri.split("/")[2] for uri in uris.values() if uri.startswith("pvc://")})
        )

    def _place(self, on_volume: str, local: str) -> str:
        return self.rollout.places.on_volume(on_volume) if self.on_cluster else local

    def _training(self) -> Arguments:
        commit = checked_out(Path())
        deploys = self.on_cluster if self.deploy is None else self.deploy
        return {
            "code_revision": commit.revision + "+" * commit.has_changes if commit else "",
            "data_uri": self.data or self._stated_data(),
            "data_repository": self.repository,
            "data_revision": self.revision,
            "settings": self.settings.model_dump_json(),
            "registry_uri": self.registry_uri,
            "gpu_count": str(self.gpus),
            "gpu_type": self.gpu_type,
            "gpu_toleration": GPU_TOLERATION | {"key": self.gpu_type},
            "deploy_model": deploys,
            "service_name": self.rollout.name,
            # On a cluster, the run itself is in that namespace, with the volume and the Role.
            "namespace": "" if self.on_cluster else self.rollout.namespace,
            "runtime": self.rollout.runtime,
            "canary_percent": self.rollout.canary_percent,
            "collector_url": self.rollout.collector_url if deploys else "",
            "s3_secret": self.rollout.s3_secret,
            "service_url": self.rollout.url,
            "feedback_uri": self.feedback or "",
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
            # Several text columns are found by the names of the model's fields.
            "text_column": reading.text if isinstance(reading.text, str) else "",
            "sheet": reading.sheet or "",
            "separator": reading.separator or "",
            "more_data_settings": reading.model_dump(
                include={"container", "encoding", "header_row", "no_header"}, exclude_none=True
            ),
            "shard_rows": self.shard_rows,
        }

    def _monitoring(self) -> Arguments:
        drift = self.settings.drift
        for uri in filter(None, (self.data, self.output)):
            if "://" in uri and not uri.startswith(("pvc://", "file://")):
                raise TextCNNError(f"{uri} must be a folder, or pvc://CLAIM/PATH.")
        daily = DAILY_DRIFT if self.on_cluster else {}
        return {
            "traffic_uri": self.data or self._place("traffic", drift.path),
            "workspace_uri": self.output or self._place("workspace", "drift-workspace"),
            "model_uri": self.model or self.registry_uri,
            "settings": json.dumps({"drift": daily | drift.model_dump(exclude_none=True)}),
        }
