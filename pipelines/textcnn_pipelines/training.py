"""From data to an evaluated model, and then, only if the gate says so, to production."""

from typing import Any, NamedTuple

from kfp import dsl, kubernetes

from textcnn.http.keys import KEY_VARIABLE
from textcnn_components.compare import compare
from textcnn_components.deploy import deploy
from textcnn_components.evaluate import evaluate
from textcnn_components.export import export
from textcnn_components.fetch import fetch
from textcnn_components.preprocess import preprocess
from textcnn_components.publish import publish
from textcnn_components.survey import survey
from textcnn_components.train import train
from textcnn_pipelines.cluster import Cluster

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
        code_revision: str = "",  # of the project that submits the run, if there is no repository
        settings: str = "{}",  # JSON text: in a dict, KFP would turn whole numbers into floats
        registry_uri: str = cluster.places.on_volume("registry"),
        gpu_count: str = "0",  # text: the backend ignores a count that is an int
        gpu_type: str = "nvidia.com/gpu",
        gpu_toleration: dict = GPU_TOLERATION,  # type: ignore[type-arg]
        deploy_model: bool = True,
        service_name: str = cluster.places.name,
        namespace: str = "",
        runtime: str = "",  # empty keeps that of the service
        canary_percent: int = 0,
        collector_url: str = cluster.places.collector_url,
        s3_secret: str = cluster.s3_secret or "",  # for the model's pods
        service_url: str = "",  # empty for the address that KServe gives it
        feedback_uri: str = "",  # a traffic log, whose labelled texts join the data
    ) -> Outputs:
        """Train, evaluate and compare; publish and deploy a model that is promoted."""
        source = {
            "uri": data_uri,
            "repository": data_repository,
            "revision": data_revision,
            "settings": settings,
            "feedback_uri": feedback_uri,
        }
        # Only values pass from this uncached step. An artifact would be new in every run.
        inputs = cluster.storage_step(survey(**source, registry_uri=registry_uri)).outputs
        fetched = fetch(
            **source, fingerprint=inputs["fingerprint"], feedback_until=inputs["feedback_until"]
        )
        data = cluster.storage_step(fetched, cached=True).outputs["data"]
        prepared = cluster.step(preprocess(data=data, settings=settings)).output
        trained = train(prepared=prepared, data=data, settings=settings, gpu_count=gpu_count)
        cluster.step(trained, image=cluster.train_image)
        trained.set_accelerator_type(gpu_type).set_accelerator_limit(gpu_count)
        kubernetes.add_toleration_json(trained, gpu_toleration)
        model = cluster.step(
            export(
                prepared=prepared,
                checkpoint=trained.output,
                settings=settings,
                inheritance=inputs["inheritance"],
            )
        ).output
        measured = cluster.step(
            evaluate(prepared=prepared, data=data, model=model, settings=settings)
        )
        gate = compare(
            prepared=prepared,
            data=data,
            model=model,
            metrics=measured.outputs["metrics"],
            settings=settings,
            registry_uri=registry_uri,
        )
        comparison = cluster.storage_step(gate).outputs["comparison"]
        with dsl.If(gate.outputs["Output"] == "promote", name="promoted"):
            published = publish(
                model=model,
                comparison=comparison,
                registry_uri=registry_uri,
                deploy_model=deploy_model,
                code_revision=code_revision,
            )
            cluster.storage_step(published)
            with dsl.If(deploy_model == True, name="deploying"):  # noqa: E712
                deployed = deploy(
                    version=published.output,
                    comparison=comparison,
                    registry_uri=registry_uri,
                    service_name=service_name,
                    namespace=namespace,
                    runtime=runtime,
                    canary_percent=canary_percent,
                    s3_secret=s3_secret,
                    collector_url=collector_url,
                    service_url=service_url,
                )
                # A rollout that failed has been undone, and would only fail again.
                cluster.storage_step(cluster.with_key(deployed, KEY_VARIABLE), may_repeat=False)
        return Outputs(model, measured.outputs["metrics"], measured.outputs["report"], comparison)

    return dsl.pipeline(training, name=cluster.places.of("training"))
