"""Take one model for a whole run, so that a promotion meanwhile changes nothing."""

from kfp.dsl import Model, Output

from textcnn_components.component import component


@component
def pin_model(model_uri: str, model: Output[Model]) -> None:
    from pathlib import Path

    from textcnn_components.events import step
    from textcnn_serving import storage
    from textcnn_serving.registry import Registry

    with step("pin-model"):
        if model_uri.endswith(".textcnn") or storage.is_file(model_uri):
            storage.download(model_uri, Path(model.path))
        else:
            Registry(model_uri).fetch(None, Path(model.path))
