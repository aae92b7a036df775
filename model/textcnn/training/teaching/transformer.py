"""Feeding texts to a Hugging Face model, which both kinds of teacher do."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from textcnn.base.arrays import Ints1d
from textcnn.text.fields import readable

BATCH = 32
_LONGEST = 128  # tokens


def has_bfloat16(device: torch.device) -> bool:
    """It is then about twice as fast as float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(vars(torch.cpu).get("get_capabilities", dict)().get("avx512_bf16"))


def by_length(lengths: Sequence[float]) -> list[Ints1d]:
    """Texts of about the same length share a batch, so that little of it is padding."""
    return list(np.array_split(np.argsort(lengths, kind="stable"), math.ceil(len(lengths) / BATCH)))


def inputs_for(model: Any, splitter: Any, texts: Sequence[str]) -> Any:
    longest = min(_LONGEST, getattr(model.config, "max_position_embeddings", _LONGEST))
    plain = [readable(text[: 20 * longest]).encode("utf-8", "replace").decode() for text in texts]
    inputs = splitter(plain, padding=True, truncation=True, max_length=longest, return_tensors="pt")
    return inputs.to(model.device)
