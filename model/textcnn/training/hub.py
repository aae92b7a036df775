"""Loading a Hugging Face model, by its name or from a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from textcnn.errors import SettingsError, require_extra

CHINESE_BERT = "google-bert/bert-base-chinese"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MPNET = "sentence-transformers/all-mpnet-base-v2"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
# What `auto` downloads must not change under a project.
REVISIONS = {
    CHINESE_BERT: "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
    MULTILINGUAL_MINILM: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    MPNET: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}


def load(name: str, kind: str = "AutoModel", **options: Any) -> tuple[Any, Any]:
    """The tokenizer and the model. `kind` is a class of `transformers`."""
    revision = REVISIONS.get(name)
    with _transformers(name) as transformers:
        splitter = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
        model = getattr(transformers, kind).from_pretrained(
            name, revision=revision, use_safetensors=True, **options
        )
    return splitter, model


def folder_of(name: str) -> Path:
    """For a model of the hub, it is named after the commit. No weights are downloaded."""
    with _transformers(name) as transformers:
        config = transformers.utils.cached_file(name, "config.json", revision=REVISIONS.get(name))
        return Path(config).parent.resolve()


@contextmanager
def _transformers(name: str) -> Iterator[Any]:
    """Give the `transformers` module, and turn a failure to load `name` into a message."""
    require_extra("pretrained")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"Cannot load '{name}': {str(error).splitlines()[0][:200]} Name a Hugging Face model "
            "or folder that has safetensors weights; HF_ENDPOINT selects a mirror."
        ) from error
