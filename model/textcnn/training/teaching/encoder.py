"""A frozen transformer, which gives each text one vector."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from textcnn.base.arrays import AnyArray, Floats2d
from textcnn.base.progress import Advance, OnProgress
from textcnn.text.scanner import Scan
from textcnn.training import hub
from textcnn.training.teaching.transformer import by_length, has_bfloat16, inputs_for
from textcnn.training.teaching.vector_cache import VectorCache
from textcnn.training.words.loading import AUTO, language_of

# Each encoder with its weight. The second of a pair knows what the first does not, such as mood.
_BY_LANGUAGE: dict[str | None, dict[str, float]] = {
    "zh": {hub.CHINESE_BERT: 1.0, hub.MULTILINGUAL_MINILM: 0.7},
    "en": {hub.MPNET: 1.0, hub.MINILM: 0.7},
    None: {hub.MULTILINGUAL_MINILM: 1.0},
}
_LAYERS = 3  # The last ones are averaged, since the very last is shaped by the encoder's own task.
_TEXTS_AT_A_TIME = 1_000  # between two saves, and two reports of progress


def encoders_for(teacher: str | None, scan: Scan) -> dict[str, float]:
    return {teacher: 1.0} if teacher and teacher != AUTO else _BY_LANGUAGE[language_of(scan)]


def embed(
    name: str, texts: Sequence[str], device: torch.device, on_progress: OnProgress
) -> Floats2d:
    """A row for each text. What is not in the cache yet is added to it."""
    cache = cache_for(name)
    vectors = cache.found(texts)
    missing = [text for text in dict.fromkeys(texts) if text not in vectors]
    computed = _computed(name, missing, device)
    for done in range(0, len(missing), _TEXTS_AT_A_TIME):
        on_progress(Advance("embedding", done, len(missing)))
        cache.add(part := dict(itertools.islice(computed, _TEXTS_AT_A_TIME)))
        vectors |= part
    if missing:
        on_progress(Advance("embedding", len(missing), len(missing)))
    return np.array([vectors[text] for text in texts], np.float32)


def cache_for(name: str) -> VectorCache:
    """A model of the hub is known by its commit, and a folder by the state of its files."""
    folder = hub.folder_of(name)
    files = sorted(folder.iterdir()) if Path(name).exists() else []
    states = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return VectorCache(repr((str(folder), states, _LAYERS)))


def _computed(name: str, texts: list[str], device: torch.device) -> Iterator[tuple[str, AnyArray]]:
    splitter, model = hub.load(
        name, dtype=torch.bfloat16 if has_bfloat16(device) else torch.float32
    )
    model.to(device).eval()
    for rows in by_length([len(text) for text in texts]):
        batch = [texts[row] for row in rows.tolist()]
        inputs = inputs_for(model, splitter, batch)
        with torch.inference_mode():
            layers = model(**inputs, output_hidden_states=True).hidden_states[-_LAYERS:]
            sums = (torch.stack(layers).float() * inputs["attention_mask"][..., None]).sum(2)
            vectors = torch.nn.functional.normalize(sums, dim=-1).mean(0)
        yield from zip(batch, vectors.half().cpu().numpy(), strict=True)
