"""Errors that a user can put right. Each message names the cause and the remedy."""

import importlib.util


class TextCNNError(Exception):
    """The command line prints these without a traceback and exits with status 2."""


class DataError(TextCNNError):
    """A data file cannot be used as it is."""


class ModelFileError(TextCNNError):
    """A model file is missing, damaged, too new, or fails its probes."""


class SettingsError(TextCNNError):
    """A parameter is unknown or out of range."""


class StorageError(TextCNNError):
    """A folder, a volume or a bucket cannot be read or written."""


class RegistryError(TextCNNError):
    """A registry lacks a version, or its pointer is not where it was expected to be."""


_EXTRA_MODULES = {
    "s3": ("s3fs",),
    "train": ("torch", "sklearn", "opencc", "optuna", "jieba", "msgpack"),
    "parquet": ("pyarrow",),
    "traffic": ("duckdb", "opencc", "orjson"),
    "tables": ("narwhals",),
    "mlflow": ("mlflow", "narwhals", "pandas"),
    "pretrained": ("torch", "transformers", "rattler"),
    "llm": ("openai", "opencc", "sklearn"),
    "onnx": ("torch", "onnx", "onnxscript", "onnxruntime"),
    "serve": ("kserve", "prometheus_client"),
    "torchserve": ("ts", "httpx"),
    "pipelines": ("kfp", "dvc", "dvclive", "kubernetes"),
    "monitor": ("evidently", "scipy", "tzlocal"),
}


def has_extra(extra: str) -> bool:
    return all(map(importlib.util.find_spec, _EXTRA_MODULES[extra]))


def require_extra(extra: str) -> None:
    """Stop with the install command unless the optional dependencies of `extra` are present."""
    missing = [name for name in _EXTRA_MODULES[extra] if importlib.util.find_spec(name) is None]
    if missing:
        raise TextCNNError(
            f"This needs the '{extra}' extra ({', '.join(missing)} not installed). "
            f'In a clone of the project, run: pip install ".[{extra}]"'
        )
