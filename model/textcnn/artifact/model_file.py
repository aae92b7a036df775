"""A `.textcnn` file: its bytes, its version, and the model that they hold."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from textcnn.artifact import container, format_1, format_3
from textcnn.artifact.reading import read_model_bytes
from textcnn.artifact.sections import Model, TrainingRecord
from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output, write_bytes
from textcnn.errors import ModelFileError
from textcnn.labels.policy import Policy
from textcnn.labels.rules import Rule


@dataclass(frozen=True, eq=False)
class ModelFile:
    """It is saved as the very bytes that were read, so a model keeps its version in any copy."""

    content: bytes = field(repr=False)
    model: Model = field(repr=False)
    format_version: int
    version: str  # the start of the stored checksum
    base_version: str  # shared by models that differ only by their thresholds and rules

    @classmethod
    def of(cls, model: Model, base_version: str | None = None) -> "ModelFile":
        model.check()
        content = format_3.write(model, base_version)
        header = container.read_header(format_3.KEY, content)
        version = header["checksum"][:16]
        return cls(
            content, model, header["format_version"], version, header["base_version"] or version
        )

    def with_policy(self, policy: Policy, rules: tuple[Rule, ...] | None = None) -> "ModelFile":
        changed = replace(
            self.model, policy=policy, rules=self.model.rules if rules is None else rules
        )
        return self.of(changed, self.base_version)

    @classmethod
    def read(cls, path: Path) -> "ModelFile":
        return cls.from_bytes(read_model_bytes(path), str(path))

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> "ModelFile":
        """`name` is what error messages call the file."""
        try:
            header = container.read_header(format_3.KEY, content)
            number = header.get("format_version")
            if type(number) is not int or number < 1:
                raise ValueError("it states no format")
            if number > format_3.LATEST:
                raise ModelFileError(
                    f"{name} is in format version {number}, newer than the version "
                    f"{format_3.LATEST} that this textcnn reads. Upgrade textcnn."
                )
            current = content
            if number == 1:
                current = format_1.upgraded(content)
                header = container.read_header(format_3.KEY, current)
            else:
                container.verify(content, header["checksum"])
            model, base_version = format_3.read(current, header)
            model.check()
        except ValueError as error:
            raise ModelFileError(
                f"{name} is damaged, cut short, or not a textcnn file ({error}). Copy or download "
                "it again, or train a new one."
            ) from error
        return cls(content, model, number, header["checksum"][:16], base_version)

    @property
    def record(self) -> TrainingRecord:
        if self.model.record is None:
            raise ModelFileError(
                f"The model {self.version} holds only what predicting needs, and this takes the "
                "record of its training too. Use the file that `textcnn train` wrote."
            )
        return self.model.record

    def save(self, path: Path) -> None:
        check_output(path, FileKind.MODEL)
        write_bytes(path, self.content)
