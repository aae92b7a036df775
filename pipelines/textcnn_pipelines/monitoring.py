"""Testing recent traffic for drift, on a schedule."""

import json
from typing import Any

from kfp import dsl

from textcnn_components.watch import watch
from textcnn_pipelines.cluster import CLAIM, DAILY_DRIFT, Cluster


def build(cluster: Cluster) -> Any:
    def monitoring(
        traffic_uri: str = f"pvc://{CLAIM}/traffic",
        workspace_uri: str = f"pvc://{CLAIM}/workspace",
        model_uri: str = f"pvc://{CLAIM}/registry",
        settings: str = json.dumps({"drift": DAILY_DRIFT}),
    ) -> str:
        """Test the traffic log against the models that served it, and update the dashboard."""
        watched = watch(
            model_uri=model_uri,
            traffic_uri=traffic_uri,
            workspace_uri=workspace_uri,
            settings=settings,
        )
        return cluster.storage_step(watched).outputs["Output"]  # type: ignore[no-any-return]

    return dsl.pipeline(monitoring, name="textcnn-monitoring")
