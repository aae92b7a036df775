"""Where a training run computes, and what keeps it repeatable."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits

from textcnn.base.progress import Note, OnProgress, ignore
from textcnn.errors import SettingsError
from textcnn.settings import TrainSettings


def choose_device(asked: str, on_progress: OnProgress = ignore) -> torch.device:
    if asked == "cpu" or (asked == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not (fault := _gpu_fault()):
        return torch.device("cuda")
    if asked == "cuda":
        raise SettingsError(
            f"train.device is cuda, but {fault}. Install a CUDA build of torch that suits the "
            "GPU, or set train.device=auto."
        )
    on_progress(Note(f"Training on the CPU, since {fault}."))
    return torch.device("cpu")


def _gpu_fault() -> str | None:
    """torch also lists a GPU that it has no kernels for, so only trying one tells."""
    if not torch.cuda.is_available():
        return "torch sees no GPU"
    try:
        ones = torch.ones(1, 1, 4, device="cuda")
        torch.nn.functional.conv1d(ones, ones).sum().item()
    except (RuntimeError, AssertionError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        return f"this build of torch cannot run on the GPU ({cause})"
    return None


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
            "The GPU ran out of memory. Set train.batch_size to 32, or lower "
            f"train.filters ({settings.filters}) or train.embedding_dim ({settings.embedding_dim}),"
            " or set train.device=cpu, which needs no padding."
        ) from error
