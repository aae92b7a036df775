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
    s3_secret: str,
    collector_url: str,
    service_url: str,
) -> str:
    from textcnn_components.events import note, step
    from textcnn_serving.kubernetes import rollout
    from textcnn_serving.kubernetes.plan import Rollout
    from textcnn_serving.registry import Registry

    with step("deploy"):
        plan = Rollout(
            service_name, namespace, runtime, canary_percent, s3_secret, collector_url, service_url
        )
        previous = comparison.metadata["old_version"] or None
        deployed = rollout.deploy(Registry(registry_uri), version, previous, plan)
        note([deployed.sentence])
        return deployed.action
