"""Testing recent traffic for drift, on a schedule."""

from typing import Any

from kfp import dsl

from textcnn_components.pin_model import pin_model
from textcnn_components.watch import watch
from textcnn_pipelines.cluster import CLAIM, Cluster


def build(cluster: Cluster) -> Any:
    def monitoring(
        traffic_uri: str = f"pvc://{CLAIM}/traffic",
        workspace_uri: str = f"pvc://{CLAIM}/workspace",
        model_uri: str = f"pvc://{CLAIM}/registry",
        settings: str = '{"drift": {"by": "day", "last_days": 1}}',
    ) -> str:
        """Test the traffic log against the current model, and update the dashboard."""
        model = cluster.storage_step(pin_model(model_uri=model_uri)).output
        watched = watch(
            model=model, traffic_uri=traffic_uri, workspace_uri=workspace_uri, settings=settings
        )
        return cluster.storage_step(watched).outputs["Output"]  # type: ignore[no-any-return]

    return dsl.pipeline(monitoring, name="textcnn-monitoring")
