"""evaluate, policy, rules and compare."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

import textcnn
from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output
from textcnn.data.dataset import Dataset
from textcnn.data.source import DataOptions, Source
from textcnn.errors import DataError, require_extra
from textcnn.inference.classifier import Classifier
from textcnn_cli import options
from textcnn_cli.data_options import reads_data, refuse_without_data
from textcnn_cli.output import answer, notes, out, print_json, show, show_notes
from textcnn_cli.progress import progress_bars

Training = Annotated[
    Path | None,
    typer.Option("--train", metavar="DATA", help="The training rows, to fit the linear baseline."),
]
TrainingSheet = Annotated[
    str | None, typer.Option("--train-sheet", help="The sheet of --train, if it is not --sheet.")
]


@reads_data
def evaluate(
    model: options.Model,
    data: options.Data,
    report: Annotated[Path | None, typer.Option(help="Also write this HTML page.")] = None,
    language: options.LanguageChoice = options.Language.auto,
    training: Training = None,
    training_sheet: TrainingSheet = None,
    curve: Annotated[
        bool, typer.Option("--learning-curve", help="Add one to the page; needs --train.")
    ] = False,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Measure a model on labelled rows.

    Example: `textcnn evaluate tickets.textcnn test.csv --report report.html`
    """
    with progress_bars() if curve else nullcontext(show_notes) as on_progress:
        result = textcnn.evaluate(
            model,
            data,
            training=training,
            training_sheet=training_sheet,
            report=report,
            language=language.value,
            learning_curve=curve,
            on_progress=on_progress,
            **reading,
        )
    answer(result, as_json)


@reads_data
def policy(
    model: options.Model,
    output: options.Output,
    precision: Annotated[
        float | None, typer.Option(help="Accept as much as possible at this precision.")
    ] = None,
    recall: Annotated[
        list[str] | None, typer.Option(metavar="LABEL=0.9", help="Catch this share of a class.")
    ] = None,
    threshold: Annotated[
        list[str] | None, typer.Option(metavar="LABEL=0.3", help="Set a class's threshold by hand.")
    ] = None,
    keep_in_scope: Annotated[
        float | None,
        typer.Option(
            help=(
                "The share of ordinary texts that pass the out-of-scope test: 0.95 unless set, 1 "
                "for no test."
            )
        ),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(help="A traffic log with true labels, or labelled rows, to set them on."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop the model's other targets. Otherwise they stay.")
    ] = False,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Turn targets into thresholds, stored in a new model file.

    Example: `textcnn policy tickets.textcnn --precision 0.95 --recall 投诉=0.9 -o live.textcnn`
    """
    require_extra("train")
    from textcnn.settings import load_settings
    from textcnn.workflows.thresholds import held_out_in, joined_targets, set_thresholds

    asked = {
        "precision": precision,
        "recall": options.shares(recall, "--recall"),
        "threshold": options.shares(threshold, "--threshold"),
        "keep_in_scope": keep_in_scope,
    }
    stated = load_settings(export=asked).export.targets
    refuse_without_data(data, reading)
    check_output(output, FileKind.MODEL, model, data)
    classifier = textcnn.Classifier.load(model)
    targets, dropped = joined_targets(classifier, stated, replace=replace, on_progress=show_notes)
    given = held_out_in(classifier, data, reading, show_notes) if data else None
    outcome = set_thresholds(classifier, targets, given, show_notes)
    outcome.classifier.save(output)
    if as_json:
        print_json({"model": str(output), "dropped_targets": dropped, **outcome.as_dict()})
    else:
        show(outcome.blocks())
        out(f"Wrote {output}.")


@reads_data
def rules(
    model: options.Model,
    table: Annotated[
        Path,
        typer.Argument(
            metavar="RULES",
            help="A table with the columns contains or equals, and label or decision.",
        ),
    ],
    output: options.Output,
    data: Annotated[
        Path | None,
        typer.Option(help="Labelled rows or a traffic log, to fit the thresholds again on."),
    ] = None,
    rules_sheet: Annotated[str | None, typer.Option(help="The sheet of RULES.")] = None,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Store phrases that force a label or a review, in a new model file.

    Example: `textcnn rules tickets.textcnn rules.xlsx -o live.textcnn`
    """
    require_extra("train")
    from textcnn.data.given import as_dataset
    from textcnn.traffic.folders import is_log
    from textcnn.workflows.thresholds import set_rules

    refuse_without_data(data, reading | DataOptions(sheet=None))  # It is then that of RULES.
    check_output(output, FileKind.MODEL, model, table, data)
    classifier = textcnn.Classifier.load(model)
    rows = as_dataset(data, None, reading, classifier) if data and not is_log(data) else None
    sheet = rules_sheet or (None if data else reading["sheet"])
    ruled, faults = set_rules(
        classifier, Source(table, sheet=sheet), rows or data, reading, show_notes
    )
    result = textcnn.evaluate(ruled, rows, on_progress=show_notes) if rows else None
    tried = result if isinstance(result, textcnn.Evaluation) else None
    ruled.save(output)
    if as_json:
        uses = {"uses": list(map(vars, tried.rules))} if tried else {}
        print_json(
            {
                "model": str(output),
                "version": ruled.version,
                "rules": len(ruled.sections.rules),
                "never_apply": faults,
                **uses,
                **({"set_aside": result.set_aside} if result else {}),
            }
        )
    else:
        show(tried.rule_blocks() if tried else [])
        out(f"Wrote {output}, with {len(ruled.sections.rules):,} rule(s).")


@reads_data
def compare(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The model in use, or none.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The candidate.")],
    data: options.Data,
    protect: Annotated[
        list[str] | None, typer.Option(metavar="LABEL=0.8", help="A floor for a class's recall.")
    ] = None,
    must_pass: Annotated[
        Path | None, typer.Option(metavar="DATA", help="Labelled texts that NEW must get right.")
    ] = None,
    training: Training = None,
    training_sheet: TrainingSheet = None,
    review: Annotated[
        Path | None,
        typer.Option(metavar="WORKBOOK", help="Write the texts whose label changes, for a review."),
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Exit with 3 unless promoted.")] = False,
    params: options.Params = None,
    overrides: options.Overrides = None,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Decide whether a new model should replace the old one.

    With a traffic log, or texts without labels, show instead which answers would change.

    Example: `textcnn compare live.textcnn new.textcnn test.csv --protect 投诉=0.85 --check`
    """
    from textcnn.data.given import as_dataset_or_texts
    from textcnn.settings import load_settings
    from textcnn.traffic.folders import is_log
    from textcnn.workflows.prepared import Prepared

    candidate = Classifier.load(new)
    settings = load_settings(params, overrides or [])
    reading["class_map"] = reading["class_map"] or settings.data.source(data).class_map
    rows: Dataset | None = None  # Otherwise they have been read, perhaps from standard input.
    if old.lower() != "none" and (review or not Prepared.around(data)):
        rows = None if is_log(data) else as_dataset_or_texts(data, None, reading, candidate)
        if rows is None or not rows.classes or review:
            if protect or must_pass or training or training_sheet:
                raise DataError(
                    "--protect, --must-pass and --train are for the gate, which needs labelled "
                    "rows and no --review. Name the labels with --label, or leave them out."
                )
            _replay(Path(old), candidate, Source(data, **reading), rows, review, as_json)
            raise typer.Exit(3 if check else 0)
    result = textcnn.compare(
        None if old.lower() == "none" else old,
        candidate,
        data if rows is None else rows,
        protect=options.shares(protect, "--protect"),
        must_pass=must_pass,
        training=training,
        training_sheet=training_sheet,
        params=settings,
        on_progress=show_notes,
        **reading,
    )
    answer(result, as_json)
    if check and result.verdict != "promote":
        raise typer.Exit(3)


def _replay(
    old: Path,
    new: Classifier,
    source: Source,
    rows: Dataset | None,
    review: Path | None,
    as_json: bool,
) -> None:
    """`rows` is None if `source` is a traffic log."""
    require_extra("train")
    from textcnn.curation.workbook import check_review_output
    from textcnn.data.side_tables.class_map import read_class_map
    from textcnn.evaluation.replay import replay
    from textcnn.workflows.replaying import logged_texts, write_changed

    if review:
        check_review_output(review, old, source.path)
    notes(rows.notes if rows else [])
    texts = rows.texts if rows else logged_texts(source.path, new.fields, show_notes)
    result = replay(Classifier.load(old), new, texts, read_class_map(source.class_map))
    if review:
        write_changed(result, new, review, show_notes)
    answer(result, as_json)
