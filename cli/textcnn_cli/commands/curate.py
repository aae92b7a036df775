"""audit, label, feedback, review and merge."""

from pathlib import Path
from typing import Annotated

import typer

import textcnn
from textcnn.data.source import DataOptions, Source
from textcnn.errors import require_extra
from textcnn_cli import options
from textcnn_cli.data_options import reads_data
from textcnn_cli.output import answer, notes, out, print_json, show, show_notes
from textcnn_cli.progress import progress_bars


@reads_data
def audit(
    data: options.Data,
    suspects: Annotated[
        bool, typer.Option("--suspects", help="Also rank the labels that are probably wrong.")
    ] = False,
    top: Annotated[int, typer.Option(min=1, help="How many of each to print; JSON has all.")] = 10,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Say what to fix in data before training on it.

    Example: `textcnn audit tickets.xlsx --suspects`
    """
    result = textcnn.audit(data, suspects=suspects, on_progress=show_notes, **reading)
    if as_json:
        print_json(result.as_dict())
    else:
        show(result.blocks(top))


@reads_data
def label(
    data: options.Data,
    output: options.Output,
    classes: Annotated[Path, typer.Option(metavar="FILE", help="The classes' names.")],
    llm: Annotated[str, typer.Option(metavar="URL", help="An OpenAI-compatible address.")],
    llm_model: Annotated[str, typer.Option(metavar="NAME", help="The model to ask there.")],
    labelled: Annotated[
        Path | None, typer.Option(metavar="FILE", help="More rows that people have labelled.")
    ] = None,
    shots: Annotated[int, typer.Option(min=0, help="Labelled rows to show with a text.")] = 16,
    rows: Annotated[int | None, typer.Option(min=1, help="Label only so many texts.")] = None,
    check: Annotated[int, typer.Option(min=0, help="Labelled rows to test the model on.")] = 100,
    jobs: Annotated[int, typer.Option(min=1, max=64, help="Requests at a time.")] = 4,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count the requests.")] = False,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Have a language model fill in the missing labels. Its key is read from OPENAI_API_KEY.

    Example: `textcnn label texts.csv --classes classes.csv --llm http://127.0.0.1:11434/v1
    --llm-model qwen3 -o labelled.csv`
    """
    require_extra("llm")
    from textcnn.workflows.labelling import LlmOptions, label_file

    asking = LlmOptions(llm, llm_model, shots, jobs, rows, check, dry_run)
    with progress_bars() as on_progress:
        result = label_file(Source(data, **reading), classes, labelled, asking, output, on_progress)
    if as_json or not dry_run:
        answer(result, as_json)
    if not dry_run:
        notes([f"Wrote {output}. Next: textcnn train {output} -o MODEL"])


@reads_data
def feedback(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="The traffic log's folder.")],
    data: Annotated[Path, typer.Argument(metavar="FILE", help="Final labels, or a review.")],
    id_column: Annotated[
        str | None, typer.Option("--id", help="The column with the ids that the requests had.")
    ] = None,
    corrections: Annotated[
        bool, typer.Option("--corrections", help="FILE has only answers that were wrong.")
    ] = False,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Join true labels to a traffic log, and measure the answers that were served.

    Example: `textcnn feedback traffic closed-tickets.xlsx --id 工单号 --label 最终分类`
    """
    require_extra("traffic")
    from textcnn.workflows.feedback import load_feedback

    result = load_feedback(log, Source(data, **reading), id_column, are_corrections=corrections)
    notes(result.notes)
    answer(result, as_json)


@reads_data
def review(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="A .textcnn file, or none for a first batch.")
    ],
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A file, or a traffic log's folder.")
    ],
    output: options.Output,
    rows: Annotated[int, typer.Option(min=0, help="How many rows to choose on merit.")] = 200,
    random: Annotated[int, typer.Option(min=0, help="How many to add at random.")] = 50,
    spot_checks: Annotated[
        bool, typer.Option(help="Give those places to a log's spot checks first.")
    ] = True,
    seed: Annotated[int, typer.Option(min=0, help="For the random rows.")] = 0,
    classes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Classes to offer, with descriptions.")
    ] = None,
    language: options.LanguageChoice = options.Language.auto,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Write a workbook of the rows most worth a person's time.

    Example: `textcnn review tickets.textcnn traffic/ -o review.xlsx`
    """
    require_extra("train")
    from textcnn.traffic.folders import is_log
    from textcnn.workflows.reviewing import prepare_review

    reasons = prepare_review(
        None if model.lower() == "none" else Path(model), Source(data, **reading), output,
        rows=rows, random_rows=random, seed=seed, language=language.value,
        class_table=classes, spot_checks=spot_checks, on_progress=show_notes,
    )  # fmt: skip
    if as_json:
        print_json({"output": str(output), "rows": reasons.total(), "why": reasons})
        return
    counts = ", ".join(f"{count} {why}" for why, count in reasons.items())
    out(f"Wrote {reasons.total()} rows to {output}: {counts}.")
    out(f"Fill in the yellow column, then: textcnn merge TRAINING_DATA {output} -o NEW_DATA.csv")
    if is_log(data):
        out(f"To measure the served answers too: textcnn feedback {data} {output}")


@reads_data
def merge(
    data: options.Data,
    workbook: Annotated[
        Path,
        typer.Argument(
            metavar="ANSWERS", help="A review, a labelled table, or a log with feedback."
        ),
    ],
    output: options.Output,
    answers_text: Annotated[list[str] | None, typer.Option(help="As --text, for ANSWERS.")] = None,
    answers_label: Annotated[
        list[str] | None, typer.Option(help="As --label, for ANSWERS.")
    ] = None,
    answers_encoding: Annotated[
        str | None, typer.Option(help="As --encoding, for ANSWERS.")
    ] = None,
    as_json: options.Json = False,
    *,
    reading: DataOptions,
) -> None:
    """Write a copy of DATA with the answers: corrections applied, new texts added.

    Example: `textcnn merge tickets.xlsx review.xlsx -o tickets-2.xlsx`
    """
    require_extra("train")
    from textcnn.curation.merge import merge as bring_back

    answers = Source(workbook, answers_text, answers_label, encoding=answers_encoding)
    result = bring_back(Source(data, **reading), answers, output)
    notes([*result.notes, f"Wrote {output}."])
    answer(result, as_json)
