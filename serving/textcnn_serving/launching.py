"""Starting a runtime by its name. A new runtime is a folder beside these two, and a line here."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from textcnn.errors import SettingsError
from textcnn.http.sockets import listen
from textcnn.inference.classifier import Classifier
from textcnn.traffic.writing import LogSettings
from textcnn_serving.naming import with_logs
from textcnn_serving.options import NamedModel, ServerOptions, find_model
from textcnn_serving.registry import Registry

OnReady = Callable[[Sequence[NamedModel]], None]


def launch(
    runtime: str,
    models: Sequence[NamedModel],
    log: LogSettings | None,
    options: ServerOptions,
    on_ready: OnReady,
) -> None:
    """Serve until a signal arrives."""
    logged = with_logs(models, log) if log else models
    run = {"kserve": _kserve, "torchserve": _torchserve}[runtime]
    run(logged, options, lambda: on_ready(logged))


def _kserve(
    models: Sequence[NamedModel], options: ServerOptions, on_ready: Callable[[], None]
) -> None:
    first = {model: _first_version(model, "*.textcnn") for model in models}
    loaded = {model: Classifier.load(x) if isinstance(x, Path) else x for model, x in first.items()}
    with listen(options.host, options.port) as listener:
        del sys.argv[1:]  # Importing KServe parses them.
        from textcnn_serving.core import Core
        from textcnn_serving.kserve_runtime import server
        from textcnn_serving.served import Served

        served = {
            model.name: Served(
                Core(classifier, model.name, model.log, options.spot_check_share), model.registry
            )
            for model, classifier in loaded.items()
        }
        server.run(served, options, listener, on_ready)


def _torchserve(
    models: Sequence[NamedModel], options: ServerOptions, on_ready: Callable[[], None]
) -> None:
    from textcnn_serving.torchserve import launcher

    if options.grpc_port:
        raise SettingsError("gRPC is served by the kserve runtime. Leave out --runtime.")
    first = {model: _first_version(model, "model-store/*.mar", "*.textcnn") for model in models}
    launcher.run(first, options, on_ready)


def _first_version(model: NamedModel, *patterns: str) -> Path | Classifier:
    return (
        find_model(model.path, *patterns) if model.path else Registry(model.registry or "").load()
    )
