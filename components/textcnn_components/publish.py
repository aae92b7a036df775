"""Add the model to the registry. If it is to be deployed, only its rollout makes it current."""

from kfp.dsl import Artifact, Input, Model

from textcnn_components.component import component


@component
def publish(
    model: Input[Model], comparison: Input[Artifact], registry_uri: str, deploy_model: bool
) -> str:
    from textcnn import Classifier, Comparison
    from textcnn_components.events import step
    from textcnn_serving.registry import Registry

    with step("publish"):
        judged, classifier = comparison.metadata, Classifier.load(model.path)
        gate = Comparison(
            judged["verdict"], list(judged["reasons"]), new_macro_f1=judged["macro_f1"]
        )
        (registry := Registry(registry_uri)).add(classifier, gate)
        if not deploy_model:
            registry.move(classifier.version, judged["old_version"] or None, "publish")
        return classifier.version
