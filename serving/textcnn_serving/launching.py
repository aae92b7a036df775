"""Starting a runtime by its name. A new runtime is a folder beside these two, and a line here."""

import sys
from collections.abc import Callable
from pathlib import Path

from textcnn.errors import SettingsError
from textcnn.http.sockets import listen
from textcnn.inference.classifier import Classifier
from textcnn_serving.options import ServerOptions, find_model
from textcnn_serving.registry import Registry

OnReady = Callable[[], None]


def launch(runtime: str, model: Path | None, options: ServerOptions, on_ready: OnReady) -> None:
    """Serve `model`, or follow `options.registry`, until a signal arrives."""
    if (model is None) == (options.registry is None):
        raise SettingsError("Give a MODEL or --registry URI: one of the two.")
    {"kserve": _kserve, "torchserve": _torchserve}[runtime](model, options, on_ready)


def _kserve(model: Path | None, options: ServerOptions, on_ready: OnReady) -> None:
    classifier = Classifier.load(find_model(model, "*.textcnn")) if model else _current(options)
    with listen(options.host, options.port) as listener:
        del sys.argv[1:]  # Importing KServe parses them.
        from textcnn_serving.core import Core
        from textcnn_serving.kserve_runtime import server
        from textcnn_serving.served import Served

        served = Served(Core(classifier, options.name, options.log), options.registry)
        server.run(served, options, listener, on_ready)


def _torchserve(model: Path | None, options: ServerOptions, on_ready: OnReady) -> None:
    from textcnn_serving.torchserve import launcher

    if options.grpc_port:
        raise SettingsError("gRPC is served by the kserve runtime. Leave out --runtime.")
    first = find_model(model, "model-store/*.mar", "*.textcnn") if model else _current(options)
    launcher.run(first, options, on_ready)


def _current(options: ServerOptions) -> Classifier:
    assert options.registry
    return Registry(options.registry).load()
