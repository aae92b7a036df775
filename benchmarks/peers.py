"""The systems that textcnn is measured against, each from raw texts to class scores."""

import copy
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.harness import macro_f1
from textcnn.base.arrays import Floats2d, Ints1d, Ints2d
from textcnn.evaluation.baseline import baseline_tokens

BATCH = 64
# With fewer than 11 threads, fastText leaves part of its matrix uninitialised.
FASTTEXT_OPTIONS = {"dim": 50, "wordNgrams": 2, "thread": 11, "verbose": 0, "bucket": 200_000}
_FASTTEXT_GRID = ((10, 0.5), (25, 0.2), (25, 0.5), (50, 0.5))  # epochs, rate


def validation_split(rows: int, seed: int) -> tuple[Ints1d, Ints1d]:
    order = np.random.default_rng(seed).permutation(rows)
    return order[rows // 10 :], order[: rows // 10]


def fasttext_line(text: str) -> str:
    return " ".join(baseline_tokens(text))


def fit_fasttext(texts: Sequence[str], labels: Ints1d, seed: int, *, tune: bool = True) -> Any:
    """Word bigrams, 50 dimensions, and the best of four schedules on validation rows."""
    import fasttext

    lines = list(map(fasttext_line, texts))
    fit, held = validation_split(len(lines), seed)

    def train(rows: Ints1d, epochs: int, rate: float) -> Any:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(f"__label__{labels[row]} {lines[row]}\n" for row in rows)
            file.flush()
            return fasttext.train_supervised(
                file.name, epoch=epochs, lr=rate, seed=seed, **FASTTEXT_OPTIONS
            )

    def score(schedule: tuple[int, float]) -> float:
        return macro_f1(
            labels[held], fasttext_answers(train(fit, *schedule), [texts[i] for i in held])
        )

    schedule = max(_FASTTEXT_GRID, key=score) if tune else _FASTTEXT_GRID[0]
    return train(np.concatenate([fit, held]), *schedule)


def fasttext_answers(model: Any, texts: Sequence[str]) -> Ints1d:
    names = model.predict(list(map(fasttext_line, texts)))[0]
    return np.array([int(top[0].removeprefix("__label__")) for top in names])


def fasttext_bytes(model: Any) -> int:
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(f"{folder}/model.bin")
        return Path(folder, "model.bin").stat().st_size


class PaddedCNN(nn.Module):
    """The textbook network, as it is usually written."""

    def __init__(
        self, tokens: int, classes: int, widths: Sequence[int] = (3, 4, 5), filters: int = 256
    ) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, 128, padding_idx=0)
        self.convolutions = nn.ModuleList(nn.Conv1d(128, filters, k, padding=k - 1) for k in widths)
        self.output = nn.Sequential(nn.Dropout(0.5), nn.Linear(len(widths) * filters, classes))

    def forward(self, ids: Tensor) -> Tensor:
        embedded = self.embedding(ids).transpose(1, 2)
        pooled = [convolve(embedded).relu().max(2).values for convolve in self.convolutions]
        return self.output(torch.cat(pooled, 1))


class LSTM(nn.Module):
    """Two layers of 128, max-pooled over the text's top positions."""

    def __init__(self, tokens: int, classes: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, 128, padding_idx=0)
        self.layers = nn.LSTM(128, 128, 2, batch_first=True, dropout=0.3)
        self.output = nn.Sequential(nn.Dropout(0.5), nn.Linear(128, classes))

    def forward(self, ids: Tensor) -> Tensor:
        states = self.layers(self.embedding(ids))[0]
        return self.output(states.masked_fill((ids == 0)[..., None], -1).max(1).values)


class TorchPeer:
    """A padded network under the classic recipe: Adam, warm-up, clipping and early stopping."""

    def __init__(
        self, build: Callable[[int, int], nn.Module], texts: Sequence[str], labels: Ints1d,
        device: str = "cpu", seed: int = 0, longest: int | None = None,
    ) -> None:  # fmt: skip
        torch.manual_seed(seed)
        counts = Counter(token for text in texts for token in baseline_tokens(text))
        known = [token for token, count in counts.most_common(49_998) if count >= 2]
        self.ids = {token: at for at, token in enumerate(known, 2)}
        self.device = device
        self.longest = longest
        self.random = np.random.default_rng(seed)
        self.network = build(len(known) + 2, int(labels.max()) + 1).to(device).eval()
        self.rows = list(map(self.encode, texts))
        self.labels = torch.as_tensor(labels, device=device)
        self.fit_rows, self.held_rows = validation_split(len(texts), seed)
        self.optimizer = torch.optim.Adam(self.network.parameters(), 1e-3, fused=True)
        self.warm_up = torch.optim.lr_scheduler.LinearLR(self.optimizer, 0.01, total_iters=100)

    def encode(self, text: str) -> list[int]:
        return [self.ids.get(token, 1) for token in baseline_tokens(text)[: self.longest]] or [1]

    @staticmethod
    def pad(rows: Sequence[list[int]]) -> Ints2d:
        longest = max(map(len, rows))
        return np.array([row + [0] * (longest - len(row)) for row in rows])

    def run_epoch(self, rows: Ints1d) -> None:
        self.network.train()
        rows = self.random.permutation(rows)
        if self.longest:  # Also batch by length, without which long reviews take hours.
            rows = rows[np.argsort([len(self.rows[row]) // 8 for row in rows], kind="stable")]
        batches = list(_batches(rows))
        for chosen in (batches[at] for at in self.random.permutation(len(batches))):
            ids = torch.as_tensor(self.pad([self.rows[row] for row in chosen]), device=self.device)
            self.optimizer.zero_grad()
            nn.functional.cross_entropy(self.network(ids), self.labels[chosen]).backward()
            nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self.optimizer.step()
            self.warm_up.step()
        self.network.eval()

    def fit(self, patience: int = 5) -> "TorchPeer":
        best = np.inf
        best_epoch = 0
        weights = self.network.state_dict()
        for epoch in range(1, 51):
            self.run_epoch(self.fit_rows)
            logits = self._logits([self.rows[row] for row in self.held_rows])
            loss = nn.functional.cross_entropy(logits, self.labels[self.held_rows]).item()
            if loss < best - 1e-4:
                best = loss
                best_epoch = epoch
                weights = copy.deepcopy(self.network.state_dict())
            elif epoch - best_epoch >= patience:
                break
        self.network.load_state_dict(weights)
        return self

    def predict_proba(self, texts: Sequence[str]) -> Floats2d:
        return self._logits(list(map(self.encode, texts))).softmax(1).cpu().numpy()

    def size(self) -> int:
        return 4 * sum(parameter.numel() for parameter in self.network.parameters())

    @torch.inference_mode()
    def _logits(self, rows: Sequence[list[int]]) -> Tensor:
        padded = (torch.as_tensor(self.pad(part), device=self.device) for part in _batches(rows))
        return torch.cat([self.network(ids) for ids in padded])


def _batches(items: Any) -> Iterator[Any]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def on_onnx_runtime(peer: TorchPeer) -> Callable[[Sequence[str]], Floats2d]:
    import onnxruntime

    network = nn.Sequential(peer.network, nn.Softmax(1)).eval()
    example = (torch.ones(2, 9, dtype=torch.int64),)
    shapes = ({0: "texts", 1: "tokens"},)
    program = torch.onnx.export(
        network, example, input_names=["ids"], dynamic_shapes=shapes, verbose=False
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString(), options)

    def predict(texts: Sequence[str]) -> Floats2d:
        rows = list(map(peer.encode, texts))
        return np.concatenate(
            [session.run(None, {"ids": peer.pad(part)})[0] for part in _batches(rows)]
        )

    return predict
