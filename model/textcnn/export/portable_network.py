"""A model as a torch module of plain tensor operations, which ONNX and TorchScript can hold."""

import numpy as np
import torch
from torch import Tensor, nn

from textcnn.artifact.model_file import ModelFile
from textcnn.artifact.sections import NetworkSection
from textcnn.base.arrays import AnyArray
from textcnn.base.native import call, core
from textcnn.inference.engine import Engine
from textcnn.text.ngrams import count_weights
from textcnn.text.vocabulary import PAD
from textcnn.training.network.module import max_over_windows

_FILTER_BLOCK = 64  # The core pads the filters of each width to a multiple of this.


class _Network(nn.Module):
    """The TextCNN on the core's int8 table of responses, so that the answers agree."""

    responses: Tensor
    filter_bias: Tensor
    output: Tensor
    bias: Tensor

    def __init__(self, engine: Engine, stored: NetworkSection, *, of_words: bool = False) -> None:
        super().__init__()
        self.widths = list(stored.widths)
        self.pad = PAD
        slabs, count, _ = stored.filters.shape
        classes, inputs = stored.output.shape
        padded = count + -count % _FILTER_BLOCK
        responses = np.empty((len(stored.embedding), slabs, padded), np.int8)
        filter_bias = np.empty((len(self.widths), padded), np.int16)
        output = np.empty((classes, inputs // count * padded), np.int16)
        affine = np.empty((2, classes))
        tables = responses, filter_bias, output, affine
        call(core.tools_copy_network, engine.model, int(of_words), *tables)
        _register(
            self,
            responses=responses,
            filter_bias=filter_bias.astype(np.float32),
            output=(output.T * affine[0]).astype(np.float32),
            bias=affine[1].astype(np.float32),
        )

    def forward(self, token_ids: Tensor) -> Tensor:
        ids = token_ids.reshape(-1, token_ids.shape[-1])  # a row for each field of each text
        responses = self.responses[ids].float()
        pooled = max_over_windows(responses, self.filter_bias, ids != self.pad, self.widths)
        return pooled.reshape(token_ids.shape[0], -1) @ self.output + self.bias


class Portable(nn.Module):
    ngram_weights: Tensor
    ngram_scale: Tensor
    ngram_idf: Tensor
    count_weights: Tensor
    included: Tensor

    def __init__(self, file: ModelFile) -> None:
        super().__init__()
        model = file.model
        engine = Engine(file.content)
        words = model.words and model.words.network
        head = model.ngrams
        tree = model.labels.tree
        self.network = _Network(engine, model.network)
        self.words = _Network(engine, words, of_words=True) if words else None
        self.is_exclusive = model.labels.task.is_exclusive
        self.has_inner_classes = bool(tree and tree.inner_classes)
        # A class that is also a parent includes the classes under it.
        included = np.eye(len(model.labels) * self.has_inner_classes, dtype=np.float32)
        if tree and self.has_inner_classes:
            included[:, tree.inner_classes] = tree.members[:, tree.inner_places]
        scale = head.weights_scale[:, 0].astype(np.float32) / np.float32(
            model.calibration.temperature
        )
        _register(  # Row 0 is padding.
            self,
            included=included,
            ngram_weights=np.pad(head.all_weights(), ((1, 0), (0, 0))),
            ngram_scale=np.pad(scale, (1, 0)),
            ngram_idf=np.pad(head.idf.astype(np.float32), (1, 0)),
            count_weights=count_weights(head.counts)[1:],
        )

    def forward(
        self, token_ids: Tensor, ngram_ids: Tensor, word_ids: Tensor | None = None
    ) -> Tensor:
        return self.link(self.logits(token_ids, ngram_ids, word_ids))

    def logits(
        self, token_ids: Tensor, ngram_ids: Tensor, word_ids: Tensor | None = None
    ) -> Tensor:
        views = ngram_ids.reshape(token_ids.shape[0], -1, ngram_ids.shape[-1])
        known = len(self.ngram_idf)
        rows = views % known
        times = self.count_weights[views // known]
        sums = (
            self.ngram_weights[rows].float() * (times * self.ngram_scale[rows]).unsqueeze(3)
        ).sum(2)
        lengths = (
            (times * self.ngram_idf[rows]).square().sum(2, keepdim=True).clamp(min=1e-12).sqrt()
        )
        logits: Tensor = self.network(token_ids) + (sums / lengths).sum(1)
        if self.words is not None:
            assert word_ids is not None, "This model has word vectors, and takes word_ids too."
            logits = logits + self.words(word_ids)
        return logits

    def link(self, logits: Tensor) -> Tensor:
        if self.is_exclusive:
            return (
                logits.softmax(1) @ self.included if self.has_inner_classes else logits.softmax(1)
            )
        if self.has_inner_classes:
            return 1 - (-nn.functional.softplus(logits) @ self.included).exp()
        return logits.sigmoid()


class WithLogits(nn.Module):
    """Gives the probabilities, and then the logits."""

    def __init__(self, model: Portable) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, token_ids: Tensor, ngram_ids: Tensor, word_ids: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        logits = self.model.logits(token_ids, ngram_ids, word_ids)
        return self.model.link(logits), logits


def _register(module: nn.Module, **arrays: AnyArray) -> None:
    for name, array in arrays.items():
        module.register_buffer(name, torch.tensor(array))
