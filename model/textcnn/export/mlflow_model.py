"""An MLflow model: a folder with the model file, this package, and no pickle.

MLflow loads it by calling `_load_pyfunc` in this module.
"""

import os
import re
import shutil
import tempfile
from importlib import metadata
from pathlib import Path
from typing import Any

import textcnn
from textcnn.errors import TextCNNError, require_extra
from textcnn.inference.answer_columns import answer_columns
from textcnn.inference.classifier import Classifier

_MODEL = "model.textcnn"


def imported_mlflow() -> Any:
    require_extra("mlflow")
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    import mlflow

    return mlflow


def export_mlflow(classifier: Classifier, folder: Path) -> None:
    """It replaces only an empty folder, or an earlier export of this kind."""
    mlflow = imported_mlflow()
    folder = folder.resolve()
    is_free = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not (is_free or _holds_only_an_export(folder)):
        raise TextCNNError(f"{folder} exists, and holds other things. Name a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".textcnn-", dir=folder.parent) as scratch:
        Path(scratch, _MODEL).write_bytes(classifier.to_bytes())
        # The package goes along, so that nothing of this name is ever asked of a package index.
        code = shutil.copytree(
            Path(textcnn.__file__).parent,
            Path(scratch, "textcnn"),
            ignore=shutil.ignore_patterns("__pycache__"),
        )
        mlflow.pyfunc.save_model(
            made := Path(scratch, "made"),
            loader_module=__name__,
            data_path=str(Path(scratch, _MODEL)),
            code_paths=[str(code)],
            signature=_signature(classifier, mlflow),
            pip_requirements=_requirements(),
            metadata={"model_version": classifier.version},
        )
        if folder.exists():
            folder.rename(Path(scratch, "earlier"))
        made.rename(folder)


def _holds_only_an_export(folder: Path) -> bool:
    ours = {"MLmodel", "code", "conda.yaml", "data", "python_env.yaml", "requirements.txt"}
    return (folder / "data" / _MODEL).is_file() and {x.name for x in folder.iterdir()} <= ours


def _input_names(classifier: Classifier) -> list[str]:
    return classifier.fields or ["text"]


def _signature(classifier: Classifier, mlflow: Any) -> Any:
    schema = mlflow.types.Schema
    column = mlflow.types.ColSpec
    outputs = answer_columns(classifier.engine.predict([]))
    kinds = {name: "string" if isinstance(x, list) else "double" for name, x in outputs.items()}
    return mlflow.models.ModelSignature(
        # As a string, a field would be refused if it were all null, an integer or a category.
        schema([column(mlflow.types.schema.AnyType(), name) for name in _input_names(classifier)]),
        schema([column(kind, name) for name, kind in kinds.items()]),
    )


def _requirements() -> list[str]:
    base = [x for x in metadata.requires("textcnn-mlops") or () if not re.search(r"extra *==", x)]
    return [*base, "narwhals", "pandas", f"mlflow-skinny=={metadata.version('mlflow-skinny')}"]


class _Scorer:
    def __init__(self, classifier: Classifier) -> None:
        self._classifier = classifier

    def predict(self, frame: Any) -> Any:
        names = _input_names(self._classifier)
        scored = self._classifier.predict_table(frame[names], names)
        added = scored.iloc[:, len(names) :]
        # As in a CSV file, no label is an empty string. `spark_udf` would spell a null "None".
        return added.fillna(dict.fromkeys(added.select_dtypes(exclude="number"), ""))


def _load_pyfunc(path: str) -> _Scorer:
    return _Scorer(Classifier.load(path))
