"""The REST app: KServe's own health and metadata routes, and inference with raw bodies."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import HTMLResponse, JSONResponse
from kserve.errors import ModelNotFound, model_not_found_handler
from kserve.protocol.rest.v1_endpoints import V1Endpoints
from kserve.protocol.rest.v2_endpoints import V2Endpoints
from starlette.exceptions import HTTPException

from textcnn.base import limits
from textcnn.http.asgi import PROMETHEUS
from textcnn.http.bodies import read_body
from textcnn.http.keys import requiring_key
from textcnn.http.protocol import BINARY_HEADER, RequestError, unpacked
from textcnn.workflows.feedback_requests import FeedbackReceiver
from textcnn_serving import metrics
from textcnn_serving.core import Call
from textcnn_serving.options import ServerOptions
from textcnn_serving.served import Served, core_named

_ENCODINGS = ("gzip", "deflate", "identity")
_PROBES = r"/|/v1/models/[^/:]+|/v2/health/\w+|/v2/models/.+/ready"
_PAGE_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "connect-src 'self'; img-src data:"
)


def create_app(served: Mapping[str, Served], dataplane: Any, options: ServerOptions) -> FastAPI:
    """KServe's routes to load and unload models are not among these."""
    any_model = next(iter(served.values()))  # It answers for a name that is not served.
    app = FastAPI(openapi_url=None)
    app.add_middleware(requiring_key, _PROBES)
    if options.origins:  # Added last, it comes first: a browser's preflight has no key.
        allowed: dict[str, Any] = {"allow_methods": ["GET", "POST"], "allow_headers": ["*"]}
        app.add_middleware(CORSMiddleware, allow_origins=options.origins, **allowed)
    page = (resources.files("textcnn.http") / "page.html").read_text("utf-8")

    def inference(*, explain: bool = False, v2: bool = False) -> Any:
        verb = dataplane.explain if explain else dataplane.infer

        async def endpoint(request: Request) -> Response:
            name = request.path_params["name"]
            try:
                body = await read_body(request.receive, limits.REQUEST_BYTES)
                core_named(served, name)
                if request.headers.get("content-encoding", "gzip").lower() not in _ENCODINGS:
                    raise RequestError(
                        "Compress the body with gzip or deflate, or not at all.", 415
                    )
                json_length = request.headers.get(BINARY_HEADER) if v2 else None
                # Unpacked here, since a request's size decides which thread answers it.
                raw = Call(
                    unpacked(body), explain, json_length, v2, request.path_params.get("version")
                )
                reply, _ = await verb(name, raw)
            except RequestError as error:
                core = served.get(name, any_model).core
                reply = core.refusal(error)
                core.metrics.count_request(explain, reply.status, 0.0)
            return Response(reply.body, reply.status, media_type="application/json")

        return endpoint

    receivers = {
        name: FeedbackReceiver(x.core.log_folder, options.reach, options.feedback_url(name))
        for name, x in served.items()
    }
    feedback_thread = ThreadPoolExecutor(1)

    async def feedback(request: Request) -> Response:
        body = await read_body(request.receive, limits.REQUEST_BYTES)
        core = core_named(served, request.path_params["name"])
        counts = feedback_thread.submit(
            receivers[core.name].receive, body, request.headers.get("origin"), core.classifier
        )
        return JSONResponse(await asyncio.wrap_future(counts))

    async def root(request: Request) -> Response:
        # v1 has its liveness check at /, and KServe's client sends no Accept header to say so.
        from_client = request.headers.get("user-agent", "").startswith("python-httpx")
        accept = request.headers.get("accept", "")
        if "text/html" not in accept and (from_client or "application/json" in accept):
            return JSONResponse(await dataplane.live())
        return HTMLResponse(page, headers={"content-security-policy": _PAGE_POLICY})

    async def scrape(_: Request) -> Response:
        return Response(
            metrics.page(*(x.core.metrics for x in served.values())),
            media_type=PROMETHEUS,
        )

    async def metadata(model_name: str, version: str | None = None) -> Any:
        core = core_named(served, model_name)
        core.check_version(version)
        described = await dataplane.model_metadata(model_name)
        return described | {"platform": "textcnn", "versions": [core.version]}

    async def version_ready(model_name: str, version: str) -> Any:
        core_named(served, model_name).check_version(version)
        return await v2.model_ready(model_name)

    def refuse(request: Request, error: Exception) -> Response:
        name = request.path_params.get("name") or request.path_params.get("model_name", "")
        reply = served.get(name, any_model).core.refusal(error)
        return Response(reply.body, reply.status, media_type="application/json")

    app.add_route("/v1/models/{name}:predict", inference(), ["POST"])
    app.add_route("/v1/models/{name}:explain", inference(explain=True), ["POST"])
    app.add_route("/v1/models/{name}:feedback", feedback, ["POST"])
    app.add_route("/v2/models/{name}/infer", inference(v2=True), ["POST"])
    app.add_route("/v2/models/{name}/versions/{version}/infer", inference(v2=True), ["POST"])
    app.add_route("/", root)
    app.add_route("/metrics", scrape)
    v1 = V1Endpoints(dataplane)
    v2 = V2Endpoints(dataplane)
    for path, handler in {
        "/v1/models": v1.models,
        "/v1/models/{model_name}": v1.model_ready,
        "/v2": v2.metadata,
        "/v2/health/live": v2.live,
        "/v2/health/ready": v2.ready,
        "/v2/models": v2.models,
        "/v2/models/{model_name}": metadata,
        "/v2/models/{model_name}/ready": v2.model_ready,
        "/v2/models/{model_name}/versions/{version}": metadata,
        "/v2/models/{model_name}/versions/{version}/ready": version_ready,
    }.items():
        app.add_api_route(path, handler, methods=["GET"], response_model=None)
    app.add_exception_handler(RequestError, refuse)
    app.add_exception_handler(HTTPException, _no_such_route)
    app.add_exception_handler(ModelNotFound, model_not_found_handler)
    app.add_exception_handler(
        NotImplementedError, lambda *_: JSONResponse({"error": "No such version."}, 404)
    )
    return app


def _no_such_route(_: Request, error: Any) -> Response:
    """v2's clients look for the key `error`."""
    return JSONResponse({"error": f"{error.detail}."}, error.status_code, error.headers)
