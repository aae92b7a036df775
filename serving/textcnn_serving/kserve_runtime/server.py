"""Running the REST and gRPC servers. KServe's own runner always binds every address."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import grpc
import uvicorn
from kserve import ModelRepository
from kserve.errors import ModelNotFound
from kserve.protocol.dataplane import DataPlane
from kserve.protocol.grpc import grpc_predict_v2_pb2_grpc as service
from kserve.protocol.grpc.interceptors import ExceptionToStatusInterceptor
from kserve.protocol.grpc.servicer import InferenceServicer

from textcnn.base import limits
from textcnn.errors import TextCNNError
from textcnn.http.keys import REFUSAL, api_key, is_authorised
from textcnn.http.protocol import RequestError
from textcnn.http.sockets import address
from textcnn_serving.kserve_runtime.model import TextCNNModel
from textcnn_serving.kserve_runtime.rest import create_app
from textcnn_serving.options import GRACE_SECONDS, ServerOptions
from textcnn_serving.served import Served, core_named


class _DataPlane(DataPlane):  # type: ignore[misc]
    def metadata(self) -> dict[str, Any]:
        return {**super().metadata(), "extensions": []}  # No model repository.


class _KeyCheck(grpc.aio.ServerInterceptor):  # type: ignore[misc]
    def __init__(self) -> None:
        self._key = api_key()

    async def intercept_service(self, continuation: Any, call: Any) -> Any:
        authorization = dict(call.invocation_metadata).get("authorization")
        if call.method.endswith(("Live", "Ready")) or is_authorised(authorization, self._key):
            return await continuation(call)

        async def refuse(_: Any, context: Any) -> None:
            await context.abort(grpc.StatusCode.UNAUTHENTICATED, REFUSAL)

        return grpc.unary_unary_rpc_method_handler(refuse)


@asynccontextmanager
async def _refusals(context: Any) -> AsyncIterator[None]:
    try:
        yield
    except RequestError as error:
        code = (
            grpc.StatusCode.NOT_FOUND if error.status == 404 else grpc.StatusCode.INVALID_ARGUMENT
        )
        await context.abort(code, str(error))
    except ModelNotFound:
        await context.abort(grpc.StatusCode.NOT_FOUND, "No such model.")


class _Servicer(InferenceServicer):  # type: ignore[misc]
    def __init__(self, dataplane: _DataPlane, served: Mapping[str, Served]) -> None:
        super().__init__(dataplane, None)
        self._served = served

    async def ModelInfer(self, request: Any, context: Any) -> Any:  # noqa: N802
        async with _refusals(context):
            response, _ = await self._data_plane.infer(request.model_name, request)
        return response

    async def ModelReady(self, request: Any, context: Any) -> Any:  # noqa: N802
        async with _refusals(context):
            core = core_named(self._served, request.name)
            response = await super().ModelReady(request, context)
        response.ready &= request.version in ("", core.version)
        return response

    async def ModelMetadata(self, request: Any, context: Any) -> Any:  # noqa: N802
        async with _refusals(context):
            core = core_named(self._served, request.name)
            core.check_version(request.version)
            response = await super().ModelMetadata(request, context)
        response.versions.append(core.version)
        return response

    async def _refuse(self, _: Any, context: Any) -> None:
        await context.abort(grpc.StatusCode.UNIMPLEMENTED, "Callers cannot change the model.")

    RepositoryModelLoad = RepositoryModelUnload = _refuse


class _Server(uvicorn.Server):
    """Starts and stops gRPC with REST, so that one signal drains both."""

    def __init__(
        self, served: Mapping[str, Served], options: ServerOptions, on_ready: Callable[[], None]
    ) -> None:
        repository = ModelRepository()
        for model in served.values():
            repository.update(TextCNNModel(model))
        self._dataplane = _DataPlane(repository)
        self._options = options
        self._on_ready = on_ready
        self._servicer = _Servicer(self._dataplane, served)
        self._grpc: Any = None
        super().__init__(
            uvicorn.Config(
                create_app(served, self._dataplane, options),
                access_log=False,
                log_level="warning",
                lifespan="off",
                timeout_keep_alive=65,
                timeout_lame_duck=1,  # A request may have been sent, but not yet accepted.
                timeout_graceful_shutdown=GRACE_SECONDS,
            )
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        if self._options.grpc_port:
            sizes = {"max_receive_message_length": limits.REQUEST_BYTES, "so_reuseport": 0}
            self._grpc = grpc.aio.server(
                interceptors=[_KeyCheck(), ExceptionToStatusInterceptor()],
                options=[(f"grpc.{name}", value) for name, value in sizes.items()],
            )
            service.add_GRPCInferenceServiceServicer_to_server(self._servicer, self._grpc)
            where = address(self._options.host, self._options.grpc_port)
            try:
                self._grpc.add_insecure_port(where)
            except RuntimeError as error:
                raise TextCNNError(
                    f"Cannot listen on {where}. Choose another --grpc-port."
                ) from error
            await self._grpc.start()
        await super().startup(sockets)
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        stopping = [self._grpc.stop(GRACE_SECONDS)] if self._grpc else []
        await asyncio.gather(super().shutdown(sockets), *stopping)


def run(
    served: Mapping[str, Served],
    options: ServerOptions,
    listener: socket.socket,
    on_ready: Callable[[], None],
) -> None:
    logging.getLogger("kserve").setLevel(logging.CRITICAL)  # It logs requests that it refuses.
    _Server(served, options, on_ready).run([listener])
