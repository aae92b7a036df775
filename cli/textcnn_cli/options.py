"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from textcnn.errors import SettingsError

if TYPE_CHECKING:
    from textcnn.settings import Settings

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A .textcnn file.")]
Data = Annotated[
    Path,
    typer.Argument(
        metavar="DATA",
        help="CSV, TSV, Excel, JSON, JSON Lines, Parquet, fastText lines, or a folder of classes.",
    ),
]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
Json = Annotated[bool, typer.Option("--json", help="Put only JSON on standard output.")]
Params = Annotated[Path | None, typer.Option("--params", help="A file like params.yaml.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in train.seed=1."),
]
Host = Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 is every address.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The HTTP port.")]
NoText = Annotated[bool, typer.Option("--no-text", help="Log measurements only, and no text.")]
KeepDays = Annotated[float, typer.Option(min=0.01, help="Delete log files older than this.")]
MaxLogMb = Annotated[int, typer.Option(min=1, help="Delete the oldest log files past this size.")]


class Language(StrEnum):
    auto = "auto"
    en = "en"
    zh = "zh"


LanguageChoice = Annotated[
    Language, typer.Option("--language", "--lang", help="By default, the language of the texts.")
]


def shares(pairs: list[str] | None, option: str) -> dict[str, float]:
    """Read repeated LABEL=0.9 options."""
    result = {}
    for pair in pairs or []:
        label, _, share = pair.replace("＝", "=").rpartition("=")
        try:
            result[label] = float(share)
        except ValueError:
            label = ""
        if not label:
            raise SettingsError(f"Cannot read {option} '{pair}': write it as LABEL=0.9.")
    return result


def stated(**values: Any) -> dict[str, Any]:
    """The options that were given."""
    return {name: value for name, value in values.items() if value is not None}


def project_settings(params: Path | None = None, overrides: list[str] | None = None) -> "Settings":
    """For the commands that belong to a project. They read params.yaml if it is in this folder."""
    from textcnn.settings import load_settings

    return load_settings(params or next(Path().glob("params.yaml"), None), overrides or [])


def in_panel(panel: str, help_text: str, *names: str, **limits: Any) -> Any:
    """An option that --help lists under a heading."""
    return typer.Option(*names, help=help_text, rich_help_panel=panel, **limits)
