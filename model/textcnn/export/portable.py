"""ONNX and TorchScript exports with both heads, checked against the native answers."""

import io
import json
import logging
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from textcnn.artifact.model_file import ModelFile
from textcnn.artifact.sections import Model, TextSection
from textcnn.base.arrays import Floats2d, Ints2d
from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output, write_bytes, write_json
from textcnn.errors import TextCNNError, require_extra
from textcnn.inference.classifier import Classifier
from textcnn.inference.feeds import feeds
from textcnn.inference.probes import probe_texts
from textcnn.inference.tables import build_tables
from textcnn.text.fields import join_fields
from textcnn.text.vocabulary import PAD

TOLERANCE = 1e-3  # on any probability
INPUTS = ("token_ids", "ngram_ids")


class Portable(nn.Module):
    """The native arithmetic in tensor operations, with the int8 table, so the answers agree."""

    responses: Tensor
    filter_bias: Tensor
    output: Tensor
    bias: Tensor
    ngram_rows: Tensor
    included: Tensor

    def __init__(self, model: Model) -> None:
        super().__init__()
        tables, classes = build_tables(model), len(model.labels)
        self.widths: list[int] = tables.widths.tolist()
        self.pad, self.is_exclusive = PAD, model.labels.task.is_exclusive
        # A class that is also a parent includes the classes under it.
        included, tree = np.eye(classes, dtype=np.float32), model.labels.tree
        if tree:
            included[:, tree.inner_classes] = tree.members[:, tree.inner_places]
        self.has_inner_classes = bool(tree and tree.inner_classes)
        buffers = {
            "included": included if self.has_inner_classes else included[:0],
            "responses": tables.responses,
            "filter_bias": tables.filter_bias.reshape(len(self.widths), -1).astype(np.float32),
            "output": (tables.output.T * tables.affine[0]).astype(np.float32),
            "bias": tables.affine[1].astype(np.float32),
            "ngram_rows": np.roll(tables.ngram_rows[:, : classes + 1], 1, axis=0),  # 0 is padding
        }
        for name, array in buffers.items():
            self.register_buffer(name, torch.tensor(array))

    def forward(self, token_ids: Tensor, ngram_ids: Tensor) -> Tensor:
        texts, slab = token_ids.shape[0], 0
        pooled = []
        token_ids = token_ids.reshape(-1, token_ids.shape[-1])  # a row for each field of each text
        for branch, width in enumerate(self.widths):
            ids = nn.functional.pad(token_ids, [width - 1, width - 1], value=float(self.pad))
            windows = token_ids.shape[1] + width - 1
            parts = [ids[:, at : at + windows] for at in range(width)]
            response = torch.stack(
                [self.responses[:, slab + at][part].float() for at, part in enumerate(parts)]
            ).sum(0)  # (batch, windows, filters)
            holds_a_token = (torch.stack(parts).amax(0) != self.pad).unsqueeze(2)
            pooled.append(((response + self.filter_bias[branch]).relu() * holds_a_token).amax(1))
            slab += width
        sums = self.ngram_rows[ngram_ids.reshape(texts, -1, ngram_ids.shape[-1])].sum(2)
        linear = (sums[:, :, :-1] / sums[:, :, -1:].clamp(min=1e-12).sqrt()).sum(1)
        logits = torch.cat(pooled, 1).reshape(texts, -1) @ self.output + self.bias + linear
        if self.is_exclusive:
            return (
                logits.softmax(1) @ self.included if self.has_inner_classes else logits.softmax(1)
            )
        if self.has_inner_classes:
            return 1 - (-nn.functional.softplus(logits) @ self.included).exp()
        return logits.sigmoid()


def export_portable(
    classifier: Classifier, form: Literal["onnx", "torchscript"], path: Path
) -> tuple[Path, float]:
    """Write the model and its vocabulary. Gives the latter's path and the largest disagreement."""
    beside = path.with_name(f"{path.name}.vocab.json")
    check_output(path, FileKind.ONNX if form == "onnx" else FileKind.TORCHSCRIPT)
    check_output(beside, FileKind.VOCABULARY)
    model = ModelFile.from_bytes(classifier.to_bytes(), "The model").model
    module = Portable(model).eval()
    with warnings.catch_warnings(action="ignore"):  # Both exporters warn about their own future.
        content, run = (_to_onnx if form == "onnx" else _to_torchscript)(module, classifier)
    texts, gap = _check_texts(model.text), 0.0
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
    random, vocabulary = np.random.default_rng(0), text.vocabulary[:2_000]

    def made_up(length: int) -> str:
        return " ".join(vocabulary[at] for at in random.integers(len(vocabulary), size=length))

    drawn = (join_fields(made_up(n) for _ in text.fields or [""]) for n in range(1, 100))
    return [*probe_texts(text), *drawn]


Runner = Callable[[dict[str, Ints2d]], Floats2d]


def _to_torchscript(module: Portable, _: Classifier) -> tuple[bytes, Runner]:
    buffer = io.BytesIO()
    torch.jit.save(torch.jit.script(module), buffer)
    loaded = torch.jit.load(io.BytesIO(buffer.getvalue()))  # type: ignore[no-untyped-call]
    return buffer.getvalue(), lambda fed: loaded(*(torch.tensor(fed[n]) for n in INPUTS)).numpy()


def _to_onnx(module: Portable, classifier: Classifier) -> tuple[bytes, Runner]:
    require_extra("onnx")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    fields = len(classifier.fields)
    sizes = ((3, fields, 20), (3, fields + 1, 30)) if fields else ((3, 20), (3, 30))
    example, last = tuple(torch.zeros(size, dtype=torch.int64) for size in sizes), len(sizes[0]) - 1
    shapes = {0: "texts", last: "tokens"}, {0: "texts", last: "ngrams"}
    program = torch.onnx.export(
        module, example, input_names=INPUTS, output_names=["probabilities"],
        dynamic_shapes=shapes, verbose=False,
    )  # fmt: skip
    assert program
    proto = program.model_proto
    for node in proto.graph.node:  # Stack traces, which name this machine's folders.
        del node.metadata_props[:]
    proto.metadata_props.add(key="labels", value=json.dumps(classifier.labels))
    content = proto.SerializeToString()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    return content, lambda fed: session.run(None, fed)[0]
