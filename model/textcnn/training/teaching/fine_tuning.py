"""Fine-tuning a transformer, so that its answers on unlabelled texts can teach the small model."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from textcnn.base.arrays import Floats2d, Ints1d
from textcnn.base.progress import Epoch, OnProgress
from textcnn.labels.space import LabelSpace
from textcnn.training import hub
from textcnn.training.teaching.transformer import BATCH, by_length, has_bfloat16, inputs_for

_EPOCHS = 2
_LEARNING_RATE = 5e-5


class FineTuned:
    def __init__(self, name: str, labels: LabelSpace, device: torch.device) -> None:
        self._splitter, model = hub.load(
            name,
            "AutoModelForSequenceClassification",
            num_labels=len(labels),
            ignore_mismatched_sizes=True,
        )
        self._model = model.to(device, torch.float32)
        self._device = device
        self._task = labels.task

    def fit(
        self, texts: Sequence[str], targets: Floats2d, seed: int, on_progress: OnProgress
    ) -> None:
        random = np.random.default_rng(seed)
        steps = _EPOCHS * math.ceil(len(texts) / BATCH)
        optimizer = torch.optim.AdamW(self._model.parameters(), _LEARNING_RATE, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / (0.1 * steps), (steps - step) / (0.9 * steps))
        )
        self._model.train()
        for number in range(1, _EPOCHS + 1):
            batches = by_length([len(text) * random.uniform(0.85, 1.15) for text in texts])
            total = 0.0
            for at in random.permutation(len(batches)):
                wanted = torch.as_tensor(targets[batches[at]], device=self._device)
                loss = self._task.losses(self._run(texts, batches[at]), wanted).mean()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1.0)
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
                total += loss.item()
            on_progress(Epoch("teacher", number, _EPOCHS, total / len(batches)))

    @torch.no_grad()
    def logits(self, texts: Sequence[str]) -> Floats2d:
        self._model.eval()
        batches = by_length([len(text) for text in texts])
        logits = torch.cat([self._run(texts, rows) for rows in batches]).cpu().numpy()
        return logits[np.argsort(np.concatenate(batches))]

    def _run(self, texts: Sequence[str], rows: Ints1d) -> torch.Tensor:
        inputs = inputs_for(self._model, self._splitter, [texts[row] for row in rows.tolist()])
        with torch.autocast(self._device.type, torch.bfloat16, enabled=has_bfloat16(self._device)):
            logits: torch.Tensor = self._model(**inputs).logits
        return logits.float()
