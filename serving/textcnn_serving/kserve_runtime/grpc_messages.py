"""Answering a v2 request that came over gRPC."""

import itertools
import time
import uuid
from typing import Any

from kserve.protocol.grpc import grpc_predict_v2_pb2 as pb

from textcnn.http.protocol import (
    Input,
    Request,
    RequestError,
    instances_in,
    joined_bytes,
    split_bytes,
)
from textcnn_serving.core import Core
from textcnn_serving.replies import Tensor


def infer(core: Core, message: Any) -> Any:
    """The answer has raw contents if the request has. Triton's client reads no other kind."""
    started = time.perf_counter()
    status = 500
    try:
        core.check_version(message.model_version)
        tensors = core.infer(_request(message))
        status = 200
    except RequestError as error:
        status = error.status
        raise
    finally:
        core.metrics.count_request(_flag(message, "explain"), status, time.perf_counter() - started)
    response = pb.ModelInferResponse(
        model_name=core.name, model_version=core.version, id=message.id or str(uuid.uuid4())
    )
    for tensor in tensors:
        output = response.outputs.add(
            name=tensor.name, datatype=tensor.datatype, shape=tensor.shape
        )
        if message.raw_input_contents:
            response.raw_output_contents.append(_raw(tensor))
        elif tensor.datatype == "BYTES":
            output.contents.bytes_contents.extend(item.encode() for item in tensor.data)
        elif tensor.datatype == "BOOL":
            output.contents.bool_contents.extend(tensor.data.tolist())
        else:
            output.contents.fp64_contents.extend(tensor.data.tolist())
    return response


def _request(message: Any) -> Request:
    contents = itertools.chain(message.raw_input_contents, itertools.repeat(None))
    inputs = [
        Input(
            tensor.name,
            tensor.datatype,
            list(tensor.shape),
            split_bytes(raw) if raw else list(tensor.contents.bytes_contents),
        )
        for tensor, raw in zip(message.inputs, contents, strict=False)
    ]
    return Request(
        instances_in(inputs),
        v2=True,
        explain=_flag(message, "explain"),
        probe=_flag(message, "probe"),
        outputs=tuple(output.name for output in message.outputs),
    )


def _flag(message: Any, name: str) -> bool:
    return name in message.parameters and message.parameters[name].bool_param


def _raw(tensor: Tensor) -> bytes:
    if tensor.datatype == "BYTES":
        return joined_bytes(item.encode() for item in tensor.data)
    return bytes(tensor.data)
