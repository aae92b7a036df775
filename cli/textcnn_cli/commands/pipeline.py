"""pipeline compile and pipeline run."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from textcnn.errors import TextCNNError, require_extra
from textcnn_cli import options
from textcnn_cli.commands import rollout
from textcnn_cli.commands.rollout import (
    CanaryPercent,
    Collector,
    Namespace,
    RuntimeChoice,
    Secret,
    Service,
    Url,
)
from textcnn_cli.options import in_panel
from textcnn_cli.output import answer, err, out, print_json
from textcnn_serving.kubernetes.plan import COLLECTOR

if TYPE_CHECKING:
    from textcnn_components.events import StepEvent

app = typer.Typer(help="Kubeflow Pipelines. Example: `textcnn pipeline run`", no_args_is_help=True)
app.command()(rollout.deploy)
app.command()(rollout.canary)


class Which(StrEnum):
    training = "training"
    batch = "batch"
    monitoring = "monitoring"


Image = Annotated[str | None, in_panel("Cluster", "The pipeline image, by an immutable tag.")]
TrainImage = Annotated[str | None, in_panel("Cluster", "The CUDA image, for the train step.")]


@app.command("compile")
def compile_(
    image: Image = None,
    train_image: TrainImage = None,
    pvc: Annotated[
        list[str] | None, in_panel("Cluster", "Claims to mount: textcnn unless set; or none.")
    ] = None,
    s3_secret: Secret = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")] = Path(
        "pipelines/compiled"
    ),
    as_json: options.Json = False,
) -> None:
    """Write each pipeline as YAML for the KFP UI.

    Example: `textcnn pipeline compile --image registry.example.com/textcnn-pipeline:1`
    """
    require_extra("pipelines")
    from textcnn_pipelines.catalogue import PIPELINES, compile_pipeline
    from textcnn_pipelines.cluster import CLAIM, Cluster

    claims = tuple(claim for claim in pvc or [CLAIM] if claim != "none")
    cluster = Cluster(image or Cluster.image, train_image, claims, s3_secret)
    files = [str(compile_pipeline(name, cluster, output)) for name in PIPELINES]
    if as_json:
        print_json({"files": files})
    else:
        out(f"Wrote {', '.join(files)}.")


@app.command()
def run(
    which: Annotated[Which, typer.Argument(metavar="[training|batch|monitoring]")] = Which.training,
    data: Annotated[
        str | None, typer.Option(help="A path or URI; else data.path, or drift.path.")
    ] = None,
    repository: Annotated[
        str, typer.Option("--repo", help="Take --data from this DVC repository.")
    ] = "",
    revision: Annotated[str, typer.Option("--rev", help="At this Git revision.")] = "",
    registry: Annotated[
        str | None, typer.Option(help="A folder, pvc://CLAIM/PATH or s3://BUCKET/PATH.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="A .textcnn file to use in place of the registry's.")
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", help="batch: the file to write. monitoring: the workspace."),
    ] = None,
    shard_rows: Annotated[int, typer.Option(min=1, help="batch: rows in each shard.")] = 200_000,
    params: options.Params = None,
    overrides: options.Overrides = None,
    root: Annotated[Path, typer.Option(help="Where a local run keeps its artifacts.")] = Path(
        "local_outputs"
    ),
    host: Annotated[
        str | None, in_panel("Cluster", "Submit to this KFP API, not run here.")
    ] = None,
    schedule: Annotated[
        str | None, in_panel("Cluster", "Repeat by cron, as in '0 3 * * *'.")
    ] = None,
    image: Image = None,
    train_image: TrainImage = None,
    s3_secret: Secret = None,
    namespace: Namespace = None,
    gpus: Annotated[int, in_panel("Cluster", "GPUs for the train step.", min=0)] = 0,
    gpu_type: Annotated[
        str, in_panel("Cluster", "Their resource name, which is also tolerated.")
    ] = "nvidia.com/gpu",
    deploy: Annotated[
        bool | None, in_panel("Deploying", "On a cluster, unless turned off.")
    ] = None,
    service: Service = "textcnn",
    runtime: RuntimeChoice = None,
    canary: CanaryPercent = 0,
    collector: Collector = COLLECTOR,
    url: Url = "",
    as_json: options.Json = False,
) -> None:
    """Run a pipeline on this machine, or submit it. params.yaml is read if it is here.

    Example: `textcnn pipeline run --data examples/feedback.csv`
    """
    require_extra("pipelines")
    from textcnn_pipelines.cluster import Cluster
    from textcnn_pipelines.jobs import Job
    from textcnn_pipelines.local_run import run_locally
    from textcnn_pipelines.outcomes import Outcome
    from textcnn_pipelines.submitting import submit

    if (schedule and not host) or (host and not image):
        raise TextCNNError("--schedule needs --host, and --host needs the --image that you pushed.")
    job = Job(
        pipeline=which.value,
        settings=options.project_settings(params, overrides),
        on_cluster=bool(host),
        data=data,
        repository=repository,
        revision=revision,
        registry=registry,
        model=model,
        output=output,
        shard_rows=shard_rows,
        gpus=gpus,
        gpu_type=gpu_type,
        deploy=deploy,
        rollout=rollout.plan(service, namespace, runtime, canary, s3_secret, collector, url),
    )
    arguments = job.arguments()
    if host and image:
        cluster = Cluster(image, train_image, job.claims(), s3_secret)
        ids = submit(job.pipeline, arguments, cluster, host, namespace, schedule)
        answer(Outcome.of_submission(ids), as_json)
    else:
        answer(
            Outcome.of_local_run(job, run_locally(job.pipeline, arguments, root, _show)), as_json
        )


def _show(event: "StepEvent") -> None:
    if event.kind != "failed":
        err(f"running {event.text}" if event.kind == "started" else event.text, "dim")
