"""pipeline deploy and pipeline canary."""

from enum import StrEnum
from typing import Annotated

import typer

from textcnn.errors import require_extra
from textcnn_cli import options
from textcnn_cli.commands.serve import Runtime
from textcnn_cli.options import in_panel
from textcnn_cli.output import answer, print_json, show
from textcnn_serving.kubernetes.plan import Rollout

Secret = Annotated[str | None, in_panel("Cluster", "A Secret that holds the AWS_* variables.")]
Namespace = Annotated[str | None, in_panel("Cluster", "The Kubernetes namespace.")]
Service = Annotated[
    str | None, typer.Option("--name", help="The model's name. By default deploy.name, or textcnn.")
]
RuntimeChoice = Annotated[
    Runtime | None,
    in_panel("Deploying", "By default the service's own, or torchserve if it is new."),
]
CanaryPercent = Annotated[
    int, in_panel("Deploying", "Percent of traffic for the new model.", min=0, max=100)
]
Collector = Annotated[
    str | None,
    in_panel("Deploying", "Where the service sends its traffic, if not to its own; or none."),
]
Url = Annotated[str, in_panel("Deploying", "The service's address, if KServe's cannot be reached.")]
Timeout = Annotated[float, in_panel("Deploying", "Seconds to wait before undoing it.", min=1)]
RegistryUri = Annotated[
    str | None,
    typer.Option(
        help="pvc://CLAIM/PATH, where it is mounted, or s3://BUCKET/PATH.",
        show_default="pvc://NAME/registry",
    ),
]


class Step(StrEnum):
    show = "show"
    finish = "finish"
    abandon = "abandon"


def chosen_name(stated: str | None) -> str:
    return stated or options.project_settings().deploy.name


def plan(
    service: str | None,
    namespace: str | None,
    runtime: Runtime | None,
    canary: int,
    s3_secret: str | None,
    collector: str | None,
    url: str = "",
    timeout: float = Rollout.timeout_seconds,
) -> Rollout:
    chosen = runtime.value if runtime else ""
    logger = "" if collector == "none" else collector
    return Rollout(
        chosen_name(service), namespace or "", chosen, canary, s3_secret or "", logger, url, timeout
    )


def deploy(
    version: Annotated[str, typer.Argument(metavar="VERSION", help="A published version.")],
    registry: RegistryUri = None,
    service: Service = None,
    namespace: Namespace = None,
    runtime: RuntimeChoice = None,
    canary: CanaryPercent = 0,
    s3_secret: Secret = None,
    collector: Collector = None,
    url: Url = "",
    timeout: Timeout = 600,
    as_json: options.Json = False,
) -> None:
    """Roll a published version out, and then make it current. This is also how to roll back.

    Example: `textcnn pipeline deploy 3f9c0a7e5d1b2c44 --registry s3://models/tickets`
    """
    require_extra("pipelines")
    from textcnn_serving.kubernetes import rollout
    from textcnn_serving.registry import Registry

    chosen = plan(service, namespace, runtime, canary, s3_secret, collector, url, timeout)
    store = Registry(registry or chosen.places.on_volume("registry"))
    answer(rollout.deploy(store, version, store.current(), chosen), as_json)


def canary(
    step: Annotated[Step, typer.Argument(metavar="show|finish|abandon")],
    registry: RegistryUri = None,
    log: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="The traffic log.", show_default="pvc://NAME/traffic"),
    ] = None,
    service: Service = None,
    namespace: Namespace = None,
    url: Url = "",
    timeout: Timeout = 600,
    as_json: options.Json = False,
) -> None:
    """Show a canary's traffic beside the current version's, and then finish or abandon it.

    Example: `textcnn pipeline canary finish --registry pvc://textcnn/registry`
    """
    require_extra("pipelines")
    from textcnn.traffic.side_by_side import SideBySide
    from textcnn_serving.kubernetes.canary import Canary
    from textcnn_serving.registry import Registry
    from textcnn_serving.storage import local_folder

    chosen = plan(service, namespace, None, 0, None, "none", url, timeout)
    running = Canary.running(Registry(registry or chosen.places.on_volume("registry")), chosen)
    traffic = SideBySide.read(
        local_folder(log or chosen.places.on_volume("traffic")), running.current, running.candidate
    )
    if not as_json:
        show(traffic.blocks())
    deployed = (
        None
        if step is Step.show
        else running.finish()
        if step is Step.finish
        else running.abandon()
    )
    if as_json:
        print_json(
            {
                "candidate": running.candidate,
                "traffic": traffic.versions,
                **(deployed.as_dict() if deployed else {}),
            }
        )
    elif deployed:
        show(deployed.blocks())
