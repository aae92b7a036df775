"""pipeline compile, run and schedules."""

from collections.abc import Callable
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
from textcnn_serving.kubernetes.places import Places

if TYPE_CHECKING:
    from textcnn_components.events import StepEvent

app = typer.Typer(help="Kubeflow Pipelines. Example: `textcnn pipeline run`", no_args_is_help=True)
app.command()(rollout.deploy)
app.command()(rollout.canary)


class PipelineName(StrEnum):
    training = "training"
    batch = "batch"
    monitoring = "monitoring"


Image = Annotated[str | None, in_panel("Cluster", "The pipeline image, by an immutable tag.")]
TrainImage = Annotated[str | None, in_panel("Cluster", "The CUDA image, for the train step.")]
PullSecrets = Annotated[
    list[str] | None, in_panel("Cluster", "A Secret for a private image registry.", "--pull-secret")
]
Cpu = Annotated[
    list[str] | None, in_panel("Cluster", "Cores for every step, or for one, as in train=8.")
]
Memory = Annotated[
    list[str] | None, in_panel("Cluster", "Memory for every step, or for one, as in train=16Gi.")
]


@app.command("compile")
def compile_(
    service: Service = None,
    image: Image = None,
    train_image: TrainImage = None,
    pvc: Annotated[
        list[str] | None, in_panel("Cluster", "Claims to mount: the name's unless set; or none.")
    ] = None,
    s3_secret: Secret = None,
    pull_secrets: PullSecrets = None,
    cpu: Cpu = None,
    memory: Memory = None,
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
    from textcnn_pipelines.cluster import Cluster, amounts

    cluster = Cluster(
        Places(rollout.chosen_name(service)),
        image or Cluster.image,
        train_image,
        [claim for claim in pvc if claim != "none"] if pvc else None,
        s3_secret,
        pull_secrets or (),
        amounts("cpu", cpu or ()),
        amounts("memory", memory or ()),
    )
    files = [str(compile_pipeline(name, cluster, output)) for name in PIPELINES]
    if as_json:
        print_json({"files": files})
    else:
        out(f"Wrote {', '.join(files)}.")


@app.command()
def run(
    which: Annotated[
        PipelineName, typer.Argument(metavar="[training|batch|monitoring]")
    ] = PipelineName.training,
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
    feedback: Annotated[
        str | None, typer.Option(metavar="LOG", help="training: also learn this log's true labels.")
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
    wait: Annotated[
        bool, in_panel("Cluster", "Show its steps, and end as it does.", "--wait")
    ] = False,
    schedule: Annotated[
        str | None,
        in_panel("Cluster", "Repeat by cron in UTC, as in '0 3 * * *'. It replaces the last."),
    ] = None,
    image: Image = None,
    train_image: TrainImage = None,
    s3_secret: Secret = None,
    pull_secrets: PullSecrets = None,
    cpu: Cpu = None,
    memory: Memory = None,
    namespace: Namespace = None,
    gpus: Annotated[int, in_panel("Cluster", "GPUs for the train step.", min=0)] = 0,
    gpu_type: Annotated[
        str, in_panel("Cluster", "Their resource name, which is also tolerated.")
    ] = "nvidia.com/gpu",
    deploy: Annotated[
        bool | None, in_panel("Deploying", "On a cluster, unless turned off.")
    ] = None,
    service: Service = None,
    runtime: RuntimeChoice = None,
    canary: CanaryPercent = 0,
    collector: Collector = None,
    url: Url = "",
    as_json: options.Json = False,
) -> None:
    """Run a pipeline on this machine, or submit it. params.yaml is read if it is here.

    Example: `textcnn pipeline run --data examples/feedback.csv`
    """
    require_extra("pipelines")
    from textcnn_pipelines.cluster import Cluster, amounts
    from textcnn_pipelines.jobs import Job
    from textcnn_pipelines.kfp_host import KfpHost
    from textcnn_pipelines.outcomes import run_here, run_on, schedule_on

    if (schedule and not host) or (host and not image):
        raise TextCNNError("--schedule needs --host, and --host needs the --image that you pushed.")
    if schedule and wait:
        raise TextCNNError("A schedule starts no run now, so there is nothing to --wait for.")
    settings = options.project_settings(params, overrides)
    job = Job(
        pipeline=which.value,
        settings=settings,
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
        rollout=rollout.plan(
            service or settings.deploy.name, namespace, runtime, canary, s3_secret, collector, url
        ),
        feedback=feedback,
    )
    if not (host and image):
        answer(run_here(job, root, _progress()), as_json)
        return
    cluster = Cluster(
        job.rollout.places,
        image,
        train_image,
        job.claims(),
        s3_secret,
        pull_secrets or (),
        amounts("cpu", cpu or ()),
        amounts("memory", memory or ()),
    )
    kfp = KfpHost(host, namespace)
    if schedule:
        answer(schedule_on(kfp, cluster, job, schedule), as_json)
    else:
        answer(run_on(kfp, cluster, job, _progress(), wait=wait), as_json)


@app.command()
def schedules(
    host: Annotated[str, typer.Option(help="The KFP API.")],
    stop: Annotated[str | None, typer.Option(metavar="ID", help="Delete this schedule.")] = None,
    name: Annotated[str | None, typer.Option(help="Only this model's.")] = None,
    namespace: Namespace = None,
    as_json: options.Json = False,
) -> None:
    """List the recurring runs, or stop one.

    Example: `textcnn pipeline schedules --host https://kfp.example.com`
    """
    require_extra("pipelines")
    from textcnn_pipelines.kfp_host import KfpHost
    from textcnn_pipelines.schedules import schedules_on

    answer(schedules_on(KfpHost(host, namespace), name, stop), as_json)


def _progress() -> Callable[["StepEvent"], None]:
    steps: set[str] = set()

    def show(event: "StepEvent") -> None:
        if event.kind == "note":
            err(event.text, "dim")
        elif event.kind in ("reached", "started") and event.text not in steps:
            steps.add(event.text)
            err(f"running {event.text}", "dim")

    return show
