"""Both runtimes on loopback, asked by one client that waits for each answer."""

import contextlib
import http.client
import json
from collections.abc import Callable, Iterator
from urllib.parse import urlsplit

import grpc
from kserve.protocol.grpc import grpc_predict_v2_pb2 as messages

from benchmarks.harness import best_seconds, fastest
from benchmarks.interfaces.case import Case, Timing
from benchmarks.serving import started_server
from textcnn.http.sockets import free_ports

_TEXTS = {1: 300, 1_000: 10_000}  # in a round, for each size of request
Work = Callable[[], object]


def _rest(url: str, batches: list[list[str]], *, v2: bool = False) -> Work:
    parts = urlsplit(url)
    path = "/v2/models/textcnn/infer" if v2 else parts.path
    tensors = (
        [{"name": "text", "datatype": "BYTES", "shape": [len(x)], "data": x}] for x in batches
    )
    documents = ({"inputs": x} for x in tensors) if v2 else ({"instances": x} for x in batches)
    bodies = [json.dumps(document, ensure_ascii=False).encode() for document in documents]

    def work() -> None:
        with contextlib.closing(http.client.HTTPConnection(parts.netloc)) as connection:
            for body in bodies:
                connection.request("POST", path, body, {"Content-Type": "application/json"})
                reply = connection.getresponse()
                content = reply.read()
                assert reply.status == 200, content

    return work


def _grpc(channel: grpc.Channel, batches: list[list[str]]) -> Work:
    infer = channel.unary_unary("/inference.GRPCInferenceService/ModelInfer")
    bodies = []
    for texts in batches:
        request = messages.ModelInferRequest(model_name="textcnn")
        tensor = request.inputs.add(name="text", datatype="BYTES", shape=[len(texts)])
        tensor.contents.bytes_contents.extend(text.encode() for text in texts)
        bodies.append(request.SerializeToString())
    return lambda: list(map(infer, bodies))


def servers(case: Case) -> Iterator[Timing]:
    (port,) = free_ports(1)
    with (
        started_server(case.path, "kserve", options=["--grpc-port", port]) as (plain, _),
        started_server(case.path, "kserve", options=["--log", case.folder / "log"]) as (logged, _),
        started_server(case.path, "torchserve") as (torchserve, _),
        grpc.insecure_channel(f"127.0.0.1:{port}") as channel,
    ):
        for size, count in _TEXTS.items():
            texts = case.texts(count)
            batches = [texts[at : at + size] for at in range(0, count, size)]
            works = {
                "REST v1": _rest(plain, batches),
                "REST v1 with --log": _rest(logged, batches),
                "REST v2": _rest(plain, batches, v2=True),
                "gRPC": _grpc(channel, batches),
                "TorchServe": _rest(torchserve, batches),
            }
            us = {name: 1e6 * seconds / count for name, seconds in fastest(works, 10).items()}
            floor = 1e6 * best_seconds(lambda x=batches: list(map(case.model.predict, x))) / count
            first, *others = (f"{name}, {size:,} a request" for name in works)
            yield Timing(first, us["REST v1"], "predict", floor)
            aims = [1.2 if size == 1 else 1.5, None, None, None]
            for name, ours, most in zip(others, list(us.values())[1:], aims, strict=True):
                yield Timing(name, ours, "REST v1", us["REST v1"], most)
