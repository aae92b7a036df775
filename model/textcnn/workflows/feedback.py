"""Loading a table of final labels into a traffic log, and measuring what was served."""

import dataclasses
import datetime as dt
import difflib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textcnn.base.display import Block, Displayable, Grid, Line, percent
from textcnn.base.files import write_json
from textcnn.data.dataset import list_rows
from textcnn.data.side_tables.class_map import read_class_map
from textcnn.data.source import Source
from textcnn.errors import DataError
from textcnn.evaluation.served import STRATUM_COLUMNS, Grader, ServedFigures, Stratum
from textcnn.labels.metrics import Interval
from textcnn.traffic.feedback import FeedbackMatches, add_labels
from textcnn.traffic.folders import CLASS_MAP_FILE, class_map_of, is_log
from textcnn.traffic.table import TrafficTable
from textcnn.workflows.feedback_files import read_true_labels

_DAYS_SHOWN = 14
_LEFT_OUT = {
    "ambiguous": "fit several different answers ({rows}). Their texts tell them apart: see --text.",
    "other_text": "have a logged id, but not its text ({rows}). Choose the columns that were sent "
    "with --text. If ids are never used twice, --text none matches by id alone.",
    "too_early": "are dated before their answers were served ({rows}). --time must be when the "
    "label was given, in this machine's time zone unless it names one.",
    "unknown": "are not in the log ({rows}).",
}


@dataclass(frozen=True)
class FeedbackOutcome(Displayable):
    matches: FeedbackMatches
    rows: list[int]  # the number of each label's row in its file
    by_day: dict[str, list[Stratum]]  # by this machine's clock, the oldest first
    unknown_labels: list[str]
    notes: list[str]

    def as_dict(self) -> dict[str, Any]:
        overall, by_version, by_day = self._figures()
        return {
            **self.matches.counts(),
            "unmatched_rows": self._rows_that_are("other_text", "too_early", "unknown"),
            "ambiguous_rows": self._rows_that_are("ambiguous"),
            "unknown_labels": self.unknown_labels,
            **dataclasses.asdict(overall),
            "set_aside": {"picked": self._excluded},
            "by_version": {name: dataclasses.asdict(own) for name, own in by_version.items()},
            "by_day": {day: dataclasses.asdict(own) for day, own in by_day.items()},
        }

    def blocks(self) -> list[Block]:
        matched = self.matches.counts()["matched"]
        blocks: list[Block] = [
            Line(
                f"{matched:,} row(s) matched the log, and {len(self.rows) - matched:,} did not. "
                f"{self.matches.changed:,} label(s) are new or changed."
            )
        ]
        for outcome, sentence in _LEFT_OUT.items():
            if rows := self._rows_that_are(outcome):
                blocks.append(Line(f"{len(rows):,} row(s) {sentence.format(rows=list_rows(rows))}"))
        if self._excluded:
            count = self._excluded
            blocks.append(Line(f"{count:,} answer(s) have only a correction, or a dropped class."))
        overall, by_version, by_day = self._figures()
        if overall.accuracy is None:
            advice = "Label the spot checks, or other random answers of both decisions."
            blocks.append(Line(f"The accuracy is unmeasured. {advice}"))
        if not overall.labelled:
            return blocks
        parts = {"all": overall, **by_version, **dict(list(by_day.items())[-_DAYS_SHOWN:])}
        header = ["served", "texts", "labelled", "accuracy", "precision of accepted"]
        return [*blocks, Grid(header, [_cells(*part) for part in parts.items()], [1, 2])]

    def _rows_that_are(self, *outcomes: str) -> list[int]:
        pairs = zip(self.rows, self.matches.outcomes, strict=True)
        return sorted(row for row, outcome in pairs if outcome in outcomes)

    @property
    def _excluded(self) -> int:
        return sum(stratum.excluded for own in self.by_day.values() for stratum in own)

    def _figures(self) -> tuple[ServedFigures, dict[str, ServedFigures], dict[str, ServedFigures]]:
        """Return those of the whole log, of each version, and of each day."""
        strata = [stratum for own in self.by_day.values() for stratum in own]
        by_version = {
            version: ServedFigures.of([own for own in strata if own.version == version])
            for version in dict.fromkeys(stratum.version for stratum in strata)
        }
        by_day = {day: ServedFigures.of(own) for day, own in self.by_day.items()}
        return ServedFigures.of(strata), by_version, by_day


def _cells(name: str, figures: ServedFigures) -> list[str]:
    def shown(share: float | None, interval: Interval | None) -> str:
        return f"{percent(share)} ({' to '.join(map(percent, interval))})" if interval else "–"

    return [
        name,
        f"{figures.texts:,}",
        percent(figures.labelled_share),
        shown(figures.accuracy, figures.accuracy_interval),
        shown(figures.precision, figures.precision_interval),
    ]


def load_feedback(
    log: Path, source: Source, id_column: str | None, *, are_corrections: bool
) -> FeedbackOutcome:
    if not is_log(log):
        raise DataError(f"{log} is no traffic log. Name the folder that `serve --log` writes to.")
    notes: list[str] = []
    class_map = read_class_map(source.class_map)
    table = TrafficTable(log)
    has_several = table.rows("SELECT 1 FROM answers WHERE len(answered) > 1 LIMIT 1")
    task = source.task or ("multi" if has_several else None)
    unmapped = dataclasses.replace(source, task=task, class_map=None)  # Labels are stored as given.
    given = read_true_labels(unmapped, id_column, notes, are_corrections=are_corrections)
    matches = add_labels(table, list(given.values()))
    if source.class_map:
        write_json(table.folder / CLASS_MAP_FILE, class_map.pairs)
        notes.append(f"The log keeps {source.class_map}, for `drift` and `merge` too.")
    if "matched" not in matches.outcomes:
        notes.append(
            "No row matched. Ids must be those that the requests had, in the column that --id "
            "names. Texts can match only if the log keeps texts, and several --text must be in the "
            "order of the model's fields."
        )
    if matches.changed:
        notes.append("To bring the dashboard up to date, run `textcnn drift`.")
    table.refresh()
    classes = table.classes()
    grader = Grader(classes, class_map_of(table.folder))
    names = table.rows("SELECT DISTINCT unnest(truth) FROM traffic ORDER BY ALL")
    unknown = grader.unknown_to_all(name for (name,) in names)
    notes += _note_on_unknown(unknown, [name for own in classes.values() for name in own.names])
    return FeedbackOutcome(
        matches, list(given), _strata_by_day(table, grader), unknown, notes + table.notes()
    )


def _strata_by_day(table: TrafficTable, grader: Grader) -> dict[str, list[Stratum]]:
    table.cut(lambda moment: dt.date.fromtimestamp(moment).toordinal())
    rows = defaultdict[str, list[list[Any]]](list)
    query = f"SELECT start, {STRATUM_COLUMNS} FROM dated WHERE is_answered GROUP BY ALL ORDER BY 1"
    for day, *row in table.rows(query):
        rows[dt.date.fromordinal(int(day)).isoformat()].append(row)
    return {day: grader.strata(own) for day, own in rows.items()}


def _note_on_unknown(unknown: list[str], classes: list[str]) -> list[str]:
    def with_hint(name: str) -> str:
        similar = difflib.get_close_matches(name, classes, 1, 0.5)
        return f"{name} (a typo for {similar[0]}?)" if similar else name

    note = (
        f"No version in the log knows the label(s) {', '.join(map(with_hint, unknown[:10]))}, so "
        "those answers count as wrong. Load a typo again, corrected. For a class under another "
        "name, give --class-map. If it means none of the classes, give --out-of-scope."
    )
    return [note] if unknown else []
