"""The folder that the prepare stage writes, and that the later stages read."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path

from textcnn.base.files import write_json
from textcnn.data.dataset import Dataset
from textcnn.data.stored import load_rows, save_pool, save_rows, with_saved_pool
from textcnn.labels.class_map import ClassMap

TRAIN = "train.jsonl"
TEST = "test.jsonl"
POOL = "pool.jsonl"
SOURCE = "source.json"


@dataclass(frozen=True)
class Prepared:
    training: Dataset
    test: Dataset  # A sample of traffic is among the training rows too, and is cross-validated.
    revision: str | None  # of the data
    class_map: ClassMap

    @property
    def is_by_time(self) -> bool:
        return self.test.times is not None

    @property
    def learnt(self) -> Dataset:
        """What the shipped model learns. If the test rows are the newest, it needs them most."""
        return self.training.followed_by(self.test) if self.is_by_time else self.training

    def save(self, folder: Path) -> None:
        save_rows(self.training, folder / TRAIN)
        save_pool(self.training, folder / POOL)
        save_rows(self.test, folder / TEST)
        about = {"revision": self.revision, "text_column": self.training.text_column}
        about["out_of_scope"] = self.training.out_of_scope
        write_json(folder / SOURCE, about | {"class_map": self.class_map.pairs})

    @classmethod
    def read(cls, folder: Path) -> "Prepared":
        about = json.loads((folder / SOURCE).read_bytes())
        test = load_rows(folder / TEST)
        training = with_saved_pool(load_rows(folder / TRAIN), folder / POOL)
        training = dataclasses.replace(
            training,
            text_column=about["text_column"],
            out_of_scope=about.get("out_of_scope"),
            kept_out=test.texts,
        )
        class_map = ClassMap(tuple(map(tuple, about.get("class_map", ()))))
        return cls(training, test, about["revision"], class_map)

    @classmethod
    def around(cls, path: Path) -> "Prepared | None":
        """If `path` is the test file of such a folder."""
        is_test = path.name == TEST and all(path.with_name(x).is_file() for x in (TRAIN, SOURCE))
        return cls.read(path.parent) if is_test else None
