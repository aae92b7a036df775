"""The `kserve.Model`. It hands raw requests to the core, so that KServe's decoders lose nothing."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import kserve

from textcnn_serving.core import Call, Reply
from textcnn_serving.kserve_runtime import grpc_messages
from textcnn_serving.served import Served

Result = TypeVar("Result")
_INLINE_BYTES = 2_048  # Anything larger goes to a thread, to keep the health probes answered.
# Larger ones take turns on a thread of their own, which bounds memory and holds up no others.
_HEAVY_BYTES = 100_000


class TextCNNModel(kserve.Model):  # type: ignore[misc]
    def __init__(self, served: Served) -> None:
        super().__init__(served.core.name)
        self._served = served
        self.ready = True
        self._threads = ThreadPoolExecutor(2)
        self._heavy_thread = ThreadPoolExecutor(1)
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
        waiting = self._waiting
        self._waiting = []
        for (_, future), reply in zip(
            waiting, self._served.core.answer([c for c, _ in waiting]), strict=True
        ):
            if not future.cancelled():
                future.set_result(reply)

    async def _in_thread(self, work: Callable[[Any], Result], argument: Any, size: int) -> Result:
        threads = self._heavy_thread if size > _HEAVY_BYTES else self._threads
        return await asyncio.get_running_loop().run_in_executor(threads, work, argument)

    def _infer_grpc(self, message: Any) -> Any:
        return grpc_messages.infer(self._served.core, message)
