"""train and tune."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import textcnn
from textcnn.base.display import percent
from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output
from textcnn.data.source import DataOptions
from textcnn.errors import require_extra
from textcnn_cli import options
from textcnn_cli.data_options import reads_data
from textcnn_cli.output import notes, out, print_json, show, show_notes
from textcnn_cli.progress import progress_bars


class Preset(StrEnum):
    default = "default"
    classic = "classic"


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
            help="Word vectors: auto, a spaCy folder, a word2vec text file or a Hugging Face model."
        ),
    ] = None,
    max_size: Annotated[str | None, typer.Option(help="Prune to fit, as in 1MB.")] = None,
    teacher: Annotated[
        str | None,
        typer.Option(help="Label the unlabelled rows with auto, or a Hugging Face model."),
    ] = None,
    unlabelled: Annotated[
        str | None, typer.Option(help="More texts for the teacher to label.")
    ] = None,
    classes: Annotated[
        str | None, typer.Option(metavar="FILE", help="The classes' names. No labels are needed.")
    ] = None,
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="Continue from this model.")
    ] = None,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Train a model on texts with many labels, few or none.

    Example: `textcnn train tickets.xlsx -o tickets.textcnn`
    """
    from textcnn.settings import load_settings

    flags = options.stated(
        preset=preset and preset.value, pretrained=pretrained, max_size=max_size, teacher=teacher,
        unlabelled=unlabelled, classes=classes, start_from=start_from,
    )  # fmt: skip
    settings = load_settings(params, overrides or [], train=flags)
    check_output(
        output, FileKind.MODEL, data, params, *map(Path, filter(None, (unlabelled, classes)))
    )
    with progress_bars() as on_progress:
        classifier = textcnn.train(data, params=settings, on_progress=on_progress, **reading)
    classifier.save(output)
    if as_json:
        described = classifier.info().as_dict()
        kept = ("validation", "labels", "version", "bytes", "pruning", "targets")
        print_json(
            {**described["validation"], **{k: described[k] for k in kept}, "model": str(output)}
        )
        return
    show(classifier.blocks())
    out(f'Wrote {output}. Next: textcnn explain {output} "a text of your own"')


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
    from textcnn.data.given import as_dataset
    from textcnn.settings import load_settings
    from textcnn.workflows.tuning import tune_to_file

    settings = load_settings(params, overrides or [])
    check_output(output, FileKind.PARAMS, data)
    rows = as_dataset(data, None, settings.data.reading(reading))
    notes(rows.notes)
    tuned = tune_to_file(rows, settings, output, timeout, trials, show_notes)
    if as_json:
        chosen = tuned.settings.train.model_dump(mode="json")
        scores = {"macro_f1": tuned.macro_f1, "start_macro_f1": tuned.start_macro_f1}
        print_json({"trials": tuned.trials, "params": str(output), "train": chosen, **scores})
        return
    out(
        f"Wrote {output}, the best of {tuned.trials} trial(s): validation macro-F1 "
        f"{percent(tuned.macro_f1)}, from {percent(tuned.start_macro_f1)}. Choosing flatters that "
        "figure, so confirm it on test rows."
    )
    out(f"Next: textcnn train {data} --params {output} -o MODEL")
