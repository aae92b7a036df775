"""ONNX and TorchScript exports with every head, checked against the native answers."""

import io
import json
import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import nn

from textcnn.artifact.model_file import ModelFile
from textcnn.artifact.sections import TextSection
from textcnn.base.arrays import Floats2d, Ints2d
from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output, write_bytes, write_json
from textcnn.errors import TextCNNError, require_extra
from textcnn.export.portable_network import Portable, WithLogits
from textcnn.inference.classifier import Classifier
from textcnn.inference.feeds import feeds
from textcnn.inference.probes import probe_texts
from textcnn.text.fields import join_fields

TOLERANCE = 1e-3  # on any probability


def export_portable(
    classifier: Classifier, form: Literal["onnx", "torchscript"], path: Path
) -> tuple[Path, float]:
    """Write the model and its vocabulary. Gives the latter's path and the largest disagreement."""
    beside = path.with_name(f"{path.name}.vocab.json")
    check_output(path, FileKind.ONNX if form == "onnx" else FileKind.TORCHSCRIPT)
    check_output(beside, FileKind.VOCABULARY)
    file = ModelFile.from_bytes(classifier.to_bytes(), "The model")
    model = file.model
    module = Portable(file).eval()
    with warnings.catch_warnings(action="ignore"):  # Both exporters warn about their own future.
        content, run = (_to_onnx if form == "onnx" else _to_torchscript)(module, classifier)
    texts = _check_texts(model.text)
    gap = 0.0
    for batch in (texts[:1], texts[1:20], texts[20:]):
        answers = run(feeds(classifier, batch))
        gap = max(gap, float(np.abs(answers - classifier.predict_proba(batch)).max()))
    if not gap <= TOLERANCE:
        raise TextCNNError(
            f"The {form} export differs from the native model by {gap:.4f} in a probability, so "
            "it was not written. Install the versions in constraints.txt and try again."
        )
    write_json(
        beside,
        {
            "model_version": classifier.version,
            "labels": classifier.labels,
            "cutoffs": model.labels.cutoffs,
            "fields": classifier.fields,
            "tokens": model.text.vocabulary,
            "ngram_keys": model.ngrams.keys.tolist(),
            "script_table": [model.text.traditional, model.text.simplified],
            "policy": model.policy.as_dict(),
        },
    )
    write_bytes(path, content)
    return beside, gap


def _check_texts(text: TextSection) -> list[str]:
    random = np.random.default_rng(0)
    vocabulary = text.vocabulary[:2_000]

    def made_up(length: int) -> str:
        return " ".join(vocabulary[at] for at in random.integers(len(vocabulary), size=length))

    drawn = (join_fields(made_up(n) for _ in text.fields or [""]) for n in range(1, 100))
    return [*probe_texts(text), *drawn]


Runner = Callable[[dict[str, Ints2d]], Floats2d]


def _to_torchscript(module: Portable, _: Classifier) -> tuple[bytes, Runner]:
    buffer = io.BytesIO()
    torch.jit.save(torch.jit.script(module), buffer)
    loaded = torch.jit.load(io.BytesIO(buffer.getvalue()))  # type: ignore[no-untyped-call]
    return buffer.getvalue(), lambda fed: loaded(*map(torch.tensor, fed.values())).numpy()


def _to_onnx(module: Portable, classifier: Classifier) -> tuple[bytes, Runner]:
    require_extra("onnx")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    fed = feeds(classifier, classifier.sections.probe_texts)
    example = tuple(map(torch.tensor, fed.values()))
    lengths = {name: x.ndim - 1 for name, x in fed.items()}
    example = tuple(nn.functional.pad(x, [0, 2]) for x in example)  # A length of 1 would be fixed.
    shapes = tuple({0: "texts", last: name.replace("_id", "")} for name, last in lengths.items())
    program = torch.onnx.export(
        WithLogits(module).eval(), example, input_names=list(fed),
        output_names=["probabilities", "logits"], dynamic_shapes=shapes, verbose=False,
    )  # fmt: skip
    assert program
    proto = program.model_proto
    for node in proto.graph.node:  # Stack traces, which name this machine's folders.
        del node.metadata_props[:]
    proto.metadata_props.add(key="labels", value=json.dumps(classifier.labels))
    content = proto.SerializeToString()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    return content, lambda inputs: session.run(None, inputs)[0]
