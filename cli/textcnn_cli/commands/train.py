"""train and tune."""

import dataclasses
import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from textcnn.data.table import DataOptions
from textcnn.errors import require_extra
from textcnn.file_kinds import FileKind
from textcnn.files import check_output, write_text
from textcnn_cli import options
from textcnn_cli.data_options import reads_data
from textcnn_cli.output import err, notes, out, percent, print_json
from textcnn_cli.progress import progress_bars

if TYPE_CHECKING:
    from textcnn.data.table import Source
    from textcnn.settings import Settings


class Preset(StrEnum):
    default = "default"
    classic = "classic"


def _source(data: Path, settings: "Settings", reading: DataOptions) -> "Source":
    stated: Any = {name: value for name, value in reading.items() if value is not None}
    return dataclasses.replace(settings.data.source(data), **stated)


@reads_data
def train(
    data: options.Data,
    output: options.Output,
    params: options.Params = None,
    overrides: options.Overrides = None,
    preset: Annotated[Preset | None, typer.Option(help="classic is the textbook TextCNN.")] = None,
    pretrained: Annotated[
        str | None,
        typer.Option(
            help="Token vectors: a Hugging Face model or folder, or a word2vec text file."
        ),
    ] = None,
    max_size: Annotated[str | None, typer.Option(help="Prune to fit, as in 1MB.")] = None,
    teacher: Annotated[
        str | None, typer.Option(help="A transformer to fine-tune and then distil.")
    ] = None,
    unlabelled: Annotated[str | None, typer.Option(help="Texts for the teacher to label.")] = None,
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="Continue from this model.")
    ] = None,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Train a model on labelled texts.

    Example: `textcnn train tickets.xlsx -o tickets.textcnn`
    """
    require_extra("train")
    from textcnn.data.audit import audit
    from textcnn.inference.model_file import ModelFile
    from textcnn.settings import load_settings

    flags = {
        "preset": preset, "pretrained": pretrained, "max_size": max_size, "teacher": teacher,
        "unlabelled": unlabelled, "start_from": start_from,
    }  # fmt: skip
    stated = [f"train.{k}={json.dumps(v, ensure_ascii=False)}" for k, v in flags.items() if v]
    settings = load_settings(params, [*(overrides or []), *stated])
    check_output(output, FileKind.MODEL, data, params, Path(unlabelled) if unlabelled else None)
    parent = settings.train.start_from
    source = _source(data, settings, reading)
    rows = options.labelled(source, ModelFile.read(Path(parent)).labels if parent else None)
    notes(audit(rows).summary())
    with progress_bars() as on_epoch:
        from textcnn.training.export import export
        from textcnn.training.provenance import file_revision
        from textcnn.training.recipe import train as run_training

        revision = file_revision(data) if Path(f"{data}.dvc").exists() else None
        checkpoint = run_training(rows, settings.train, on_epoch=on_epoch, data_revision=revision)
        model = export(checkpoint, rows, settings.export)
    model.save(output)
    size, validation = output.stat().st_size, model.provenance["validation"]
    pruning = model.provenance.get("pruning")
    if as_json:
        made = {"model": str(output), "version": model.version, "bytes": size, "pruning": pruning}
        print_json({**validation, "validation": validation, "labels": model.labels, **made})
        return
    out(f"Wrote {output}: {size / 1e6:.2f} MB, {len(model.labels)} classes.", "bold")
    out(
        f"On {validation['rows']:,} held-out rows: accuracy {percent(validation['accuracy'])}, "
        f"macro-F1 {percent(validation['macro_f1'])} "
        f"(linear baseline {percent(validation['baseline_macro_f1'])})."
    )
    if validation["rows"] < 100:
        out("So few rows give only a rough figure.")
    if pruning:
        before, after = map(percent, (pruning["macro_f1_before"], pruning["macro_f1_after"]))
        out(f"Pruning to the size budget took macro-F1 from {before} to {after}.")
    out(f'Next: textcnn explain {output} "a text of your own"')


@reads_data
def tune(
    data: options.Data,
    output: options.Output = Path("params.tuned.yaml"),
    timeout: Annotated[float, typer.Option(min=1, help="The time budget, in seconds.")] = 600,
    trials: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
    params: options.Params = None,
    overrides: options.Overrides = None,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Search for better settings, and write them as a params file.

    Example: `textcnn tune tickets.xlsx --timeout 900 -o tuned.yaml`
    """
    require_extra("train")
    import yaml

    from textcnn.settings import load_settings
    from textcnn.training.tuning import Trial
    from textcnn.training.tuning import tune as search

    def show(trial: Trial) -> None:
        err(f"trial: log loss {trial.log_loss:.4f}, macro-F1 {percent(trial.macro_f1)}")

    settings = load_settings(params, overrides or [])
    check_output(output, FileKind.PARAMS, data)
    rows = options.labelled(_source(data, settings, reading))
    tried = search(rows, settings.train, timeout, trials, show)
    best = min(tried, key=lambda trial: trial.log_loss)
    spelled_out = best.settings.model_copy(update={"preset": "default"})  # Every value is listed.
    tuned = settings.model_copy(update={"train": spelled_out}).model_dump(mode="json")
    write_text(output, yaml.safe_dump(tuned, allow_unicode=True, sort_keys=False))
    if as_json:
        scores = {"macro_f1": best.macro_f1, "start_macro_f1": tried[0].macro_f1}
        print_json({"trials": len(tried), "params": str(output), "train": tuned["train"], **scores})
        return
    out(
        f"Wrote {output}, the best of {len(tried)} trial(s): validation macro-F1 "
        f"{percent(best.macro_f1)}, from {percent(tried[0].macro_f1)}. Choosing flatters that "
        "figure, so confirm it on test rows."
    )
    out(f"Next: textcnn train {data} --params {output} -o MODEL")
