"""Add the model, with its .mar, to the registry as the current version."""

from kfp.dsl import Artifact, Input, Model

from textcnn_components.component import component


@component
def publish(model: Input[Model], comparison: Input[Artifact], registry_uri: str) -> str:
    from pathlib import Path

    from textcnn_components.events import step
    from textcnn_serving.registry import Registry

    with step("publish"):
        return Registry(registry_uri).publish(
            Path(model.path), comparison.metadata["old_version"] or None
        )
