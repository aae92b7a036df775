"""Add the model to the registry. If it is to be deployed, only its rollout makes it current."""

from kfp.dsl import Artifact, Input, Model

from textcnn_components.component import component


@component
def publish(
    model: Input[Model],
    comparison: Input[Artifact],
    registry_uri: str,
    deploy_model: bool,
    code_revision: str,  # with a + after it if there were uncommitted changes
) -> str:
    from textcnn import Classifier, Comparison
    from textcnn.base.git import Commit
    from textcnn_components.events import result, step
    from textcnn_serving.registry import Registry

    with step("publish"):
        judged = comparison.metadata
        classifier = Classifier.load(model.path)
        gate = Comparison(
            judged["verdict"], list(judged["reasons"]), new_macro_f1=judged["macro_f1"]
        )
        fetched = classifier.file.record.provenance.origin.data_revision or ""
        revision = fetched.removeprefix("git:") if fetched.startswith("git:") else code_revision
        commit = Commit(revision.rstrip("+"), revision.endswith("+")) if revision else None
        (registry := Registry(registry_uri)).add(classifier, gate, commit)
        if not deploy_model:
            registry.move(classifier.version, judged["old_version"] or None, "publish")
        result(published=classifier.version)
        return classifier.version
