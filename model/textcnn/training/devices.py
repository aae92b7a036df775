"""Where a training run computes, and what keeps it repeatable."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits

from textcnn.errors import SettingsError
from textcnn.settings import TrainSettings


def choose_device(asked: str) -> torch.device:
    if asked == "cuda" and not torch.cuda.is_available():
        raise SettingsError(
            "train.device is cuda, but torch sees no GPU. Install a CUDA build of torch, "
            "or set train.device=auto."
        )
    return torch.device("cuda" if asked != "cpu" and torch.cuda.is_available() else "cpu")


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """The caller's own random state is put back afterwards."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


@contextmanager
def one_thread() -> Iterator[None]:
    """Sums then add up in one order, whatever the core count. A batch is too small to share."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def with_memory_advice(settings: TrainSettings) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise SettingsError(
            f"The GPU ran out of memory. Lower train.batch_size (now {settings.batch_size}), "
            f"train.filters ({settings.filters}) or train.embedding_dim ({settings.embedding_dim}),"
            " or set train.device=cpu, which needs no padding."
        ) from error
