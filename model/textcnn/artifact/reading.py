"""Reading a model file's bytes. It imports little, since it runs before the first answer."""

import os

from textcnn.base.limits import MODEL_BYTES
from textcnn.errors import ModelFileError


def read_model_bytes(path: str | os.PathLike[str]) -> bytes:
    if os.path.isdir(path):  # noqa: PTH112
        raise ModelFileError(
            f"{path} is a folder. Name a model's file. A registry has each one at "
            "versions/VERSION/model.textcnn, and `textcnn registry list` shows the versions."
        )
    if not os.path.isfile(path):  # noqa: PTH113
        raise ModelFileError(f"There is no file {path}. Make one with: textcnn train DATA -o MODEL")
    with open(path, "rb") as file:  # noqa: PTH123
        if os.fstat(file.fileno()).st_size > MODEL_BYTES:
            limit = MODEL_BYTES // 10**6
            raise ModelFileError(f"{path} is larger than the {limit:,} MB limit for a model.")
        return file.read()
