"""AdamW. torch's class of that name imports its compiler, which takes longer than a small run."""

from collections.abc import Sequence
from typing import TypedDict, cast

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class _Group(TypedDict):
    """Parameters with their state, under the names that torch's functions take."""

    params: list[Tensor]
    exp_avgs: list[Tensor]
    exp_avg_sqs: list[Tensor]
    state_steps: list[Tensor]
    weight_decay: float


class AdamW:
    """It has what `torch.GradScaler` asks of an optimizer."""

    def __init__(self, decays: Sequence[tuple[Sequence[Tensor], float]]) -> None:
        """Each list of parameters comes with its weight decay."""
        self.learning_rate = 0.0
        self.param_groups: list[_Group] = [
            {
                "params": list(parameters),
                "exp_avgs": list(map(torch.zeros_like, parameters)),
                "exp_avg_sqs": list(map(torch.zeros_like, parameters)),
                "state_steps": [torch.zeros((), device=x.device) for x in parameters],
                "weight_decay": decay,
            }
            for parameters, decay in decays
        ]

    def zero_grad(self) -> None:
        for group in self.param_groups:
            for parameter in group["params"]:
                parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            adamw(
                **group,
                grads=cast(list[Tensor], [parameter.grad for parameter in group["params"]]),
                max_exp_avg_sqs=[],
                lr=self.learning_rate,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
                fused=True,
            )
