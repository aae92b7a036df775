"""From data to an evaluated model, and then, only if the gate says so, to production."""

from typing import Any, NamedTuple

from kfp import dsl, kubernetes

from textcnn_components.compare import compare
from textcnn_components.deploy import deploy
from textcnn_components.evaluate import evaluate
from textcnn_components.export import export
from textcnn_components.fetch import fetch
from textcnn_components.preprocess import preprocess
from textcnn_components.publish import publish
from textcnn_components.train import train
from textcnn_pipelines.cluster import CLAIM, Cluster

GPU_TOLERATION = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}


class Outputs(NamedTuple):
    model: dsl.Model
    metrics: dsl.Metrics
    report: dsl.HTML
    comparison: dsl.Artifact


def build(cluster: Cluster) -> Any:
    def training(
        data_uri: str = "demo",
        data_repository: str = "",
        data_revision: str = "",
        settings: str = "{}",  # JSON text: in a dict, KFP would turn whole numbers into floats
        registry_uri: str = f"pvc://{CLAIM}/registry",
        gpu_count: str = "0",  # text: the backend ignores a count that is an int
        gpu_type: str = "nvidia.com/gpu",
        gpu_toleration: dict = GPU_TOLERATION,  # type: ignore[type-arg]
        deploy_model: bool = True,
        service_name: str = "textcnn",
        namespace: str = "",
        runtime: str = "torchserve",
        canary_percent: int = 0,
    ) -> Outputs:
        """Train, evaluate and compare; publish and deploy a model that is promoted."""
        fetched = cluster.storage_step(
            fetch(
                uri=data_uri, repository=data_repository, revision=data_revision, settings=settings
            )
        )
        prepared = cluster.step(preprocess(data=fetched.outputs["data"], settings=settings)).output
        trained = train(prepared=prepared, settings=settings, gpu_count=gpu_count)
        cluster.step(trained, image=cluster.train_image)
        trained.set_accelerator_type(gpu_type).set_accelerator_limit(gpu_count)
        kubernetes.add_toleration_json(trained, gpu_toleration)
        model = cluster.step(
            export(prepared=prepared, checkpoint=trained.output, settings=settings)
        ).output
        measured = cluster.step(evaluate(prepared=prepared, model=model, settings=settings))
        gate = compare(prepared=prepared, model=model, settings=settings, registry_uri=registry_uri)
        comparison = cluster.storage_step(gate).after(measured).outputs["comparison"]
        with dsl.If(gate.outputs["Output"] == "promote", name="promoted"):
            published = publish(model=model, comparison=comparison, registry_uri=registry_uri)
            cluster.storage_step(published)
            with dsl.If(deploy_model == True, name="deploying"):  # noqa: E712
                cluster.storage_step(
                    deploy(
                        version=published.output,
                        comparison=comparison,
                        registry_uri=registry_uri,
                        service_name=service_name,
                        namespace=namespace,
                        runtime=runtime,
                        canary_percent=canary_percent,
                    )
                )
        return Outputs(model, measured.outputs["metrics"], measured.outputs["report"], comparison)

    return dsl.pipeline(training, name="textcnn-training")
