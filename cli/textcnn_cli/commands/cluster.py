"""cluster manifests and cluster check."""

from typing import Annotated

import typer

import textcnn
from textcnn.errors import require_extra
from textcnn_cli import options
from textcnn_cli.commands.pipeline import PullSecrets
from textcnn_cli.commands.rollout import Namespace, Secret, Service, chosen_name
from textcnn_cli.output import answer, print_json
from textcnn_serving.kubernetes.places import Places

app = typer.Typer(
    help="Set a name up on Kubernetes. Example: `textcnn cluster check`", no_args_is_help=True
)


@app.command()
def manifests(
    name: Service = None,
    namespace: Namespace = None,
    images: Annotated[
        str, typer.Option(metavar="PREFIX", help="Where you pushed the images.")
    ] = "",
    tag: Annotated[str, typer.Option(help="Their tag.")] = textcnn.__version__,
    pull_secrets: PullSecrets = None,
    registry: Annotated[
        str | None,
        typer.Option(metavar="URI", help="s3://BUCKET/PATH, if it is not on the volume."),
    ] = None,
    storage_class: Annotated[
        str | None, typer.Option(help="For the volume, which many pods share.")
    ] = None,
    runner: Annotated[
        str,
        typer.Option(help="The account of pipeline pods. Multi-user Kubeflow's is default-editor."),
    ] = "pipeline-runner",
    metrics_from: Annotated[
        str | None,
        typer.Option(metavar="NAMESPACE", help="Let Prometheus there reach the collector."),
    ] = None,
    keep_text: Annotated[
        bool,
        typer.Option("--keep-text", help="Log the texts too, masked, to review and learn from."),
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Print all that a name needs before its first pipeline run.

    Example: `textcnn cluster manifests --name topic --namespace kubeflow --images example.com/ml`
    """
    import yaml

    from textcnn_serving.kubernetes.manifests import Manifests

    objects = Manifests(
        Places(chosen_name(name)),
        namespace,
        images,
        tag,
        pull_secrets or (),
        registry,
        storage_class,
        runner,
        metrics_from,
        keep_text,
    ).objects()
    if as_json:
        print_json({"apiVersion": "v1", "kind": "List", "items": objects})
    else:
        print(yaml.safe_dump_all(objects, sort_keys=False), end="")


@app.command()
def check(
    name: Service = None,
    namespace: Namespace = None,
    host: Annotated[str | None, typer.Option(help="The KFP API.")] = None,
    s3_secret: Secret = None,
    as_json: options.Json = False,
) -> None:
    """Say what the cluster lacks for a name. Exits with 1 if it lacks anything.

    Example: `textcnn cluster check --name topic --namespace kubeflow --host https://kfp.example.com`
    """
    require_extra("pipelines")
    from textcnn_pipelines.readiness import readiness

    result = readiness(Places(chosen_name(name)), namespace, host, s3_secret)
    answer(result, as_json)
    if not result.ok:
        raise typer.Exit(1)
