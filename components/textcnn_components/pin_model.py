"""Take one model for a whole run, so that a promotion meanwhile changes nothing."""

from kfp.dsl import Model, Output

from textcnn_components.component import component


@component
def pin_model(model_uri: str, model: Output[Model]) -> None:
    from textcnn_components.events import step
    from textcnn_serving.catalogue import load_model

    with step("pin-model"):
        load_model(model_uri)[0].save(model.path)
