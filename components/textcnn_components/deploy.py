"""Create or patch the InferenceService, and undo that if it fails."""

from kfp.dsl import Artifact, Input

from textcnn_components.component import component


@component
def deploy(
    version: str,
    comparison: Input[Artifact],
    registry_uri: str,
    service_name: str,
    namespace: str,
    runtime: str,
    canary_percent: int,
) -> str:
    from textcnn_components.events import step
    from textcnn_serving import rollout
    from textcnn_serving.registry import Registry

    with step("deploy"):
        plan = rollout.Rollout(service_name, namespace, runtime, canary_percent)
        previous = comparison.metadata["old_version"] or None
        return rollout.deploy(Registry(registry_uri), version, previous, plan)
