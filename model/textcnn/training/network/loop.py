"""Gradient descent: warm-up, clipping, adversarial steps, averaged weights and early stopping."""

import copy
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from textcnn.base.arrays import Floats1d, Ints1d
from textcnn.base.progress import Epoch, OnProgress, Phase
from textcnn.data.splits import Fold
from textcnn.errors import TextCNNError
from textcnn.labels.task import Task
from textcnn.settings import TrainSettings
from textcnn.training.network.batches import Batch, Batches
from textcnn.training.network.module import TextCNN
from textcnn.training.network.optimizer import AdamW

FEWEST_STEPS = 12  # An epoch repeats a tiny data set until it is this long.
_MANY_ROWS = 12_000  # From here, batches twice as large learn as well, and sooner.
_AVERAGE_EVERY = 4  # steps
_EMBEDDINGS = ("embedding", "projection")


class Trainer:
    """Trains one network in place. `row_weights` is how much each row should count."""

    def __init__(
        self,
        network: TextCNN,
        batches: Batches,
        row_weights: Floats1d,
        settings: TrainSettings,
        task: Task,
    ) -> None:
        self.network = network
        self.batches = batches
        self.settings = settings
        self.average = copy.deepcopy(network).eval() if settings.average_epochs else network
        self._device = network.filters.device
        self._task = task
        self._row_weights = row_weights
        self.batch_size = settings.batch_size or (256 if len(row_weights) > _MANY_ROWS else 128)
        self._loss_weights = torch.as_tensor(row_weights, dtype=torch.float32, device=self._device)
        if settings.imbalance != "weights":
            self._loss_weights = torch.ones_like(self._loss_weights)
        # Embeddings don't decay, or a token that these rows lack would fade away.
        embeddings = [
            part for part in (network.embedding.weight, network.projection) if part.numel()
        ]
        others = [
            part
            for name, part in network.named_parameters()
            if part.numel() and not name.startswith(_EMBEDDINGS)
        ]
        self._parameters = embeddings + others
        self._optimizer: Any = AdamW([(embeddings, 0.0), (others, settings.weight_decay)])
        on_gpu = self._device.type == "cuda"
        needs_scaling = on_gpu and not torch.cuda.is_bf16_supported(including_emulation=False)
        self._precision = torch.autocast(
            "cuda", torch.float16 if needs_scaling else torch.bfloat16, enabled=on_gpu
        )
        self._scaler = torch.GradScaler("cuda", enabled=needs_scaling)
        self._random = np.random.default_rng(settings.seed)
        self._steps = 0

    def fit_for(self, rows: Ints1d, epochs: int, phase: Phase, on_progress: OnProgress) -> None:
        """Train for a set time, while the learning rate falls to zero."""
        for number, pace in enumerate(itertools.pairwise(np.linspace(1, 0, epochs + 1)), 1):
            on_progress(Epoch(phase, number, epochs, self.run_epoch(rows, pace)))
        self.network.load_state_dict(self.average.state_dict())

    def run_epoch(self, rows: Ints1d, pace: tuple[float, float] = (1, 1)) -> float:
        """`pace` is the share of the learning rate at the start and at the end."""
        self.network.train()
        order = list(self._shuffled(rows))
        total = torch.zeros((), device=self._device)
        for chosen, share in zip(order, np.linspace(*pace, len(order)).tolist(), strict=True):
            total += self._step(chosen, share)
            if self.settings.average_epochs and self._steps % _AVERAGE_EVERY == 0:
                self._update_average(len(order))
        if not math.isfinite(loss := total.item() / len(order)):
            raise TextCNNError("Training diverged. Lower train.learning_rate.")
        return loss

    @torch.no_grad()
    def pooled(self, rows: Ints1d) -> Tensor:
        """The averaged network's features, of shape (rows, features)."""
        parts = np.array_split(rows, math.ceil(len(rows) / self.batch_size))
        batches = (self.batches.take(self.average, part) for part in parts)
        return torch.cat([batch.pool(batch.vectors) for batch in batches])

    @torch.no_grad()
    def logits(self, rows: Ints1d) -> Tensor:
        logits: Tensor = self.average.read_out(self.pooled(rows))
        return logits

    def passes_in_an_epoch(self, rows: Ints1d) -> int:
        return math.ceil(FEWEST_STEPS / math.ceil(len(rows) / self.batch_size))

    def _shuffled(self, rows: Ints1d) -> Iterator[Ints1d]:
        size = self.batch_size
        for _ in range(self.passes_in_an_epoch(rows)):
            if self.settings.imbalance == "sampling":
                weights = self._row_weights[rows]
                order = self._random.choice(rows, len(rows), p=weights / weights.sum())
            else:
                order = self._random.permutation(rows)
            yield from np.array_split(order, math.ceil(len(rows) / size))

    def _step(self, rows: Ints1d, pace: float) -> Tensor:
        settings = self.settings
        self._steps += 1
        warmth = min(1.0, self._steps / max(settings.warmup_steps, 1))
        self._optimizer.learning_rate = settings.learning_rate * warmth * pace
        self._optimizer.zero_grad()
        batch = self.batches.take(self.network, rows, settings.token_dropout)
        weights = self._loss_weights[torch.from_numpy(rows).to(self._device, non_blocking=True)]
        # Both passes add their gradients to this copy, so the embedding is written to once.
        vectors = batch.vectors.detach().requires_grad_()
        loss = self._backward(batch, vectors, weights)
        assert vectors.grad is not None
        if settings.adversarial:
            nudge = _nudge(vectors.detach(), vectors.grad, settings.adversarial)
            self._backward(batch, vectors + nudge, weights)
        # The same as `backward(vectors.grad)`, which imports SymPy to check a shape.
        (batch.vectors * vectors.grad).sum().backward()  # type: ignore[no-untyped-call]
        self._scaler.unscale_(self._optimizer)
        torch.nn.utils.clip_grad_norm_(self._parameters, settings.clip_norm, foreach=True)
        self._scaler.step(self._optimizer)
        self._scaler.update()
        return loss

    def _backward(self, batch: Batch, vectors: Tensor, weights: Tensor) -> Tensor:
        with self._precision:
            logits = self.network.classify(batch.pool(vectors))
        losses = self._task.losses(logits.float(), batch.targets, self.settings.label_smoothing)
        loss: Tensor = (losses * weights).mean()
        self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        return loss.detach()

    @torch.no_grad()
    def _update_average(self, steps_per_epoch: int) -> None:
        # Early on, the average looks back over a quarter of the steps, to forget the random start.
        horizon = min(self.settings.average_epochs * steps_per_epoch, self._steps / 4)
        share = min(1.0, _AVERAGE_EVERY / horizon)
        pairs = zip(self.average.parameters(), self.network.parameters(), strict=True)
        for averaged, current in pairs:
            averaged.lerp_(current, share)

    def validate(self, rows: Ints1d) -> tuple[float, float]:
        """The loss and the accuracy."""
        logits = self.logits(rows)
        targets = self.batches.targets[torch.from_numpy(rows)]
        said, wanted = (self._task.answers(x.cpu().numpy()) for x in (logits, targets - 0.5))
        return self._task.losses(logits, targets).mean().item(), float(
            self._task.right(wanted, said).mean()
        )


def fit_together(
    trainers: Sequence[Trainer], folds: Sequence[Fold], phase: Phase, on_progress: OnProgress
) -> int:
    """Train each on its fold until the held-out loss of all stops falling. Gives the best epoch."""
    settings = trainers[0].settings
    shares = [len(fold.held) for fold in folds]
    pairs = list(zip(trainers, folds, strict=True))
    best_loss = math.inf
    best_epoch = 0
    best = [x.average.state_dict() for x in trainers]
    # An epoch that repeats the rows must gain for each pass, or tiny data would creep on for long.
    least_gain = settings.min_delta * min(trainers[0].passes_in_an_epoch(folds[0].fit), 5)
    for number in range(1, settings.max_epochs + 1):
        figures = [(x.run_epoch(fold.fit), *x.validate(fold.held)) for x, fold in pairs]
        train_loss, loss, accuracy = np.average(figures, 0, shares).tolist()
        on_progress(Epoch(phase, number, settings.max_epochs, train_loss, loss, accuracy))
        if loss < best_loss - least_gain:
            best_loss = loss
            best_epoch = number
            best = [copy.deepcopy(x.average.state_dict()) for x in trainers]
        elif number - best_epoch >= settings.patience:
            break
    for trainer, state in zip(trainers, best, strict=True):
        trainer.network.load_state_dict(state)
        trainer.average.load_state_dict(state)
    return best_epoch


def _nudge(vectors: Tensor, gradient: Tensor, share: float) -> Tensor:
    """A step up the loss for each token in use, whose size is `share` of their typical norm."""
    sizes = gradient.norm(dim=1, keepdim=True)
    in_use = sizes > 0
    typical = (vectors.norm(dim=1, keepdim=True) * in_use).norm() / (in_use.sum() + 1e-12).sqrt()
    nudge: Tensor = gradient * (share * typical / (sizes + 1e-12))
    return nudge
