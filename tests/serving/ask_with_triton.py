"""ask_with_triton.py grpc|http ADDRESS VERSION: prints what NVIDIA's client gets, as JSON.

It runs in an environment of its own, since that client and KServe need different protobufs.
"""

import importlib
import json
import sys

import numpy as np
from tritonclient.utils import InferenceServerException

kind, address, version = sys.argv[1:]
triton = importlib.import_module(f"tritonclient.{kind}")
client = triton.InferenceServerClient(address)
text = triton.InferInput("text", [2], "BYTES")
text.set_data_from_numpy(np.array(["快递".encode(), b""], object))


def infer(outputs=(), **options):
    wanted = [triton.InferRequestedOutput(name) for name in outputs]
    try:
        result = client.infer("textcnn", [text], outputs=wanted or None, **options)
    except InferenceServerException as error:
        return error.message()
    response = result.get_response(as_json=True) if kind == "grpc" else result.get_response()
    return {x["name"]: result.as_numpy(x["name"]).tolist() for x in response["outputs"]}


packing = "compression_algorithm" if kind == "grpc" else "request_compression_algorithm"
answers = {
    "plain": infer(),
    "its version": infer(model_version=version),
    "another version": infer(model_version="0" * 16),
    "two outputs": infer(["oov_rate", "label"]),
    "an unknown output": infer(["labl"]),
    "gzip": infer(**{packing: "gzip"}),
    "deflate": infer(**{packing: "deflate"}),
    "probe": infer(parameters={"probe": True}),
    "ready": [client.is_model_ready("textcnn", x) for x in ("", version, "0" * 16)],
}
metadata = client.get_model_metadata("textcnn", version)
answers["versions"] = list(metadata.versions if kind == "grpc" else metadata["versions"])
print(json.dumps(answers, default=bytes.decode))
