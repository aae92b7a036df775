"""Starting a runtime by its name. A new runtime is a folder beside these two, and a line here."""

import sys
from collections.abc import Callable
from pathlib import Path

from textcnn.errors import SettingsError
from textcnn.http.sockets import listen
from textcnn.inference.classifier import Classifier
from textcnn_serving.options import ServerOptions, find_model

OnReady = Callable[[], None]


def launch(runtime: str, model: Path, options: ServerOptions, on_ready: OnReady) -> None:
    """Serve until a signal arrives."""
    {"kserve": _kserve, "torchserve": _torchserve}[runtime](model, options, on_ready)


def _kserve(model: Path, options: ServerOptions, on_ready: OnReady) -> None:
    classifier = Classifier.load(find_model(model, "*.textcnn"))
    with listen(options.host, options.port) as listener:
        del sys.argv[1:]  # Importing KServe parses them.
        from textcnn_serving.core import Core
        from textcnn_serving.kserve_runtime import server

        server.run(Core(classifier, options.name, options.log), options, listener, on_ready)


def _torchserve(model: Path, options: ServerOptions, on_ready: OnReady) -> None:
    from textcnn_serving.torchserve import launcher

    if options.grpc_port:
        raise SettingsError("gRPC is served by the kserve runtime. Leave out --runtime.")
    launcher.run(find_model(model, "model-store/*.mar", "*.textcnn"), options, on_ready)
