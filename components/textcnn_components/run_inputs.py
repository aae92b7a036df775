"""All that a training run reads from outside: its rows, and the files that settings name.

rows.jsonl, source.json    the chosen columns of the data
pool.jsonl                 the texts of its rows without a label
files/SETTING/NAME         what `train.SETTING` names
"""

import hashlib
import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from textcnn.base.files import write_text
from textcnn.curation.logged_rows import with_feedback
from textcnn.data.dataset import read_dataset
from textcnn.data.reader import texts_in
from textcnn.data.side_tables.class_map import read_class_map
from textcnn.data.source import Source
from textcnn.settings import Settings
from textcnn.text.fields import for_caller
from textcnn.traffic.folders import is_log
from textcnn.traffic.table import TrafficTable
from textcnn.workflows.fingerprints import content_hash, named_files
from textcnn.workflows.prepared import POOL
from textcnn.workflows.stages import ROWS, extract_stage
from textcnn_components.sources import Origin, borrowed
from textcnn_serving.registry import Registry, is_registry
from textcnn_serving.storage import local_folder

HUB_SETTINGS = ("train.pretrained", "train.teacher")  # These may name a Hugging Face model.


class FeedbackSoFar(NamedTuple):
    """Labels go on arriving while a run starts, so all its steps stop at the same one."""

    log_uri: str  # empty for none
    until: float

    @classmethod
    def in_log(cls, uri: str) -> "FeedbackSoFar":
        if not uri or not is_log(log := local_folder(uri)):
            return cls(uri, 0.0)
        return cls(uri, TrafficTable(log).rows("SELECT coalesce(max(time), 0) FROM labels")[0][0])


def gather(
    uri: str,
    origin: Origin,
    settings: Settings,
    folder: Path,
    feedback: FeedbackSoFar | None = None,
) -> tuple[str, list[str]]:
    """Gives a hash of all that was gathered, and notes on how the data was read."""
    with borrowed(uri, origin, settings.data) as (source, revision):
        rows = read_dataset(source)
        class_map = read_class_map(source.class_map)
    if feedback and feedback.log_uri:
        rows = with_feedback(rows, local_folder(feedback.log_uri), feedback.until, class_map)
    extract_stage(rows, revision, class_map, folder)
    (files := folder / "files").mkdir()
    for key, value in named_files(settings, "train").items():
        home = files / key.removeprefix("train.")
        if key == "train.unlabelled":
            _copy_texts(value, origin, rows.fields, home)
        elif key == "train.start_from" and is_registry(value):
            Registry(value).load().save(home / "current.textcnn")
        elif key not in HUB_SETTINGS or origin.has(value):
            origin.copy(value, home)
    mapped = hashlib.sha256(repr(class_map.pairs).encode()).hexdigest()[:16]
    hashes = map(content_hash, (folder / ROWS, folder / POOL, files))
    return "-".join([*hashes, mapped]), rows.notes


def with_gathered_files(settings: Settings, folder: Path) -> Settings:
    paths = {path.parent.name: str(path) for path in folder.glob("files/*/*")}
    return settings.model_copy(update={"train": settings.train.model_copy(update=paths)})


def _copy_texts(uri: str, origin: Origin, fields: tuple[str, ...], folder: Path) -> None:
    """The file's other columns stay out of the artifact store."""
    with tempfile.TemporaryDirectory(prefix="textcnn-") as scratch:
        path, _ = origin.copy(uri, Path(scratch, "texts"))
        texts = texts_in(Source(path, fields or None, title=path.name))
        lines = (json.dumps(for_caller(text, fields or ["text"])) + "\n" for text in texts)
        write_text(folder / f"{path.stem}.jsonl", "".join(lines))
