"""Testing recent traffic for drift, on a schedule."""

import json
from typing import Any

from kfp import dsl

from textcnn.http.keys import NOTIFY_VARIABLE
from textcnn_components.watch import watch
from textcnn_pipelines.cluster import DAILY_DRIFT, Cluster


def build(cluster: Cluster) -> Any:
    places = cluster.places

    def monitoring(
        traffic_uri: str = places.on_volume("traffic"),
        workspace_uri: str = places.on_volume("workspace"),
        model_uri: str = places.on_volume("registry"),
        settings: str = json.dumps({"drift": DAILY_DRIFT}),
    ) -> str:
        """Test the traffic log against the models that served it, and update the dashboard."""
        watched = watch(
            model_uri=model_uri,
            traffic_uri=traffic_uri,
            workspace_uri=workspace_uri,
            settings=settings,
        )
        cluster.with_key(watched, NOTIFY_VARIABLE)
        return cluster.storage_step(watched).outputs["Output"]  # type: ignore[no-any-return]

    return dsl.pipeline(monitoring, name=places.of("monitoring"))
