"""The `kserve.Model`. It hands raw requests to the core, so that KServe's decoders lose nothing."""

import asyncio
import itertools
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import kserve
from kserve.protocol.grpc import grpc_predict_v2_pb2 as pb

from textcnn.http.protocol import Input, Request, instances_in, split_bytes
from textcnn_serving.core import Call, Reply, Tensor
from textcnn_serving.served import Served

Result = TypeVar("Result")
_INLINE_BYTES = 2_048  # Anything larger goes to a thread, to keep the health probes answered.
# Larger ones take turns on a thread of their own, which bounds memory and holds up no others.
_HEAVY_BYTES = 100_000


class TextCNNModel(kserve.Model):  # type: ignore[misc]
    def __init__(self, served: Served) -> None:
        super().__init__(served.core.name)
        self._served, self.ready = served, True
        self._threads, self._heavy_thread = ThreadPoolExecutor(2), ThreadPoolExecutor(1)
        self._waiting: list[tuple[Call, asyncio.Future[Reply]]] = []

    async def predict(self, payload: Any, headers: Any = None) -> Any:
        if isinstance(payload, Call):
            return await self._answer(payload)
        if payload.ByteSize() > _INLINE_BYTES:
            return await self._in_thread(self._infer_grpc, payload, payload.ByteSize())
        return self._infer_grpc(payload)

    async def explain(self, payload: Call, headers: Any = None) -> Reply:
        return await self._answer(payload)

    def get_input_types(self) -> list[dict[str, Any]]:
        names = self._served.core.classifier.fields or ["text"]
        return [{"name": name, "datatype": "BYTES", "shape": [-1]} for name in names]

    def get_output_types(self) -> list[dict[str, Any]]:
        return [
            {"name": name, "datatype": datatype, "shape": [size or -1 for size in shape]}
            for name, datatype, shape, _ in self._served.core.tensors([], explain=False)
        ]

    async def _answer(self, call: Call) -> Reply:
        if len(call.body) > _INLINE_BYTES:
            return (await self._in_thread(self._served.core.answer, [call], len(call.body)))[0]
        loop = asyncio.get_running_loop()
        if not self._waiting:  # Requests that arrived together are answered together.
            loop.call_soon(self._answer_waiting)
        reply: asyncio.Future[Reply] = loop.create_future()
        self._waiting.append((call, reply))
        return await reply

    def _answer_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        for (_, future), reply in zip(
            waiting, self._served.core.answer([c for c, _ in waiting]), strict=True
        ):
            if not future.cancelled():
                future.set_result(reply)

    async def _in_thread(self, work: Callable[[Any], Result], argument: Any, size: int) -> Result:
        threads = self._heavy_thread if size > _HEAVY_BYTES else self._threads
        return await asyncio.get_running_loop().run_in_executor(threads, work, argument)

    def _infer_grpc(self, request: Any) -> Any:
        started, status, core = time.perf_counter(), 400, self._served.core
        explain = "explain" in request.parameters and request.parameters["explain"].bool_param
        try:
            contents = itertools.chain(request.raw_input_contents, itertools.repeat(None))
            inputs = [
                Input(
                    x.name,
                    x.datatype,
                    list(x.shape),
                    split_bytes(raw) if raw else list(x.contents.bytes_contents),
                )
                for x, raw in zip(request.inputs, contents, strict=False)
            ]
            texts = Request(instances_in(inputs), v2=True).texts(core.classifier.fields)
            outputs, status = list(map(_message, core.tensors(texts, explain))), 200
        finally:
            core.metrics.count_request(explain, status, time.perf_counter() - started)
        return pb.ModelInferResponse(
            model_name=self.name,
            model_version=core.version,
            id=request.id or str(uuid.uuid4()),
            outputs=outputs,
        )


def _message(tensor: Tensor) -> Any:
    contents = {"fp64_contents": tensor.data}
    if tensor.datatype == "BYTES":
        contents = {"bytes_contents": [item.encode() for item in tensor.data]}
    return pb.ModelInferResponse.InferOutputTensor(
        name=tensor.name, datatype=tensor.datatype, shape=tensor.shape, contents=contents
    )
