"""Deciding what stands between the fields of a line."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from textcnn.data.column_names import names_a_column
from textcnn.data.formats.delimited import USUAL, Dialect, QuoteError, read_delimited
from textcnn.data.formats.file import DataFile
from textcnn.data.planning.columns import text_column_among
from textcnn.data.planning.header import find_header, header_in, named_header
from textcnn.data.source import Source
from textcnn.data.table import Row, Table, filled
from textcnn.errors import DataError

_SAMPLE_ROWS = 300
# These turn up in published data sets, and never in prose.
_WELL_KNOWN = ("_!_", "|,|", "\x01")
_IN_PROSE = ("，", "；")  # Without a header, these count only where a label must be found.
_SPELLED_OUT = {"\\t": "\t", "tab": "\t", "space": " ", "\\x01": "\x01", "\\001": "\x01"}
_RUN_OF_MARKS = re.compile(r"[!#$%&*+,\-:;=@^_`|~]{2,8}|(?i:<sep>|\[sep\]|<tab>)")


def choose_dialect(file: DataFile, *, need_label: bool) -> Dialect | None:
    """None for plain lines. A file that may be such must clearly be a table: prose has commas."""
    source = file.source
    if source.separator is not None:
        return _stated(file, source.separator)
    is_table = need_label or source.text or source.container or source.header_row
    maybe_plain = not is_table and file.path.suffix.lower() not in (".csv", ".tsv")
    lines = [x[:5_000] for x in itertools.islice(filter(str.strip, file.lines()), _SAMPLE_ROWS)]
    if not maybe_plain and (standard := _standard_dialect(file, lines)):
        return standard
    separators = _possible_separators(lines)
    is_one_column = _is_one_named_column(file)
    if is_one_column:  # Only a header under a title can show that it is not.
        separators = list("\t;|")
    scores: dict[Dialect, tuple[int, float]] = {}
    for separator in separators:
        sample = _sample(file, Dialect(separator))
        header = named_header(sample, source, whole=maybe_plain or is_one_column)
        widths = Counter(len(row.cells) for row in sample)
        width, count = max(widths.items(), key=lambda pair: pair[1], default=(0, 0))
        agreeing = count / len(sample) if width > 1 else 0.0
        if header is not None and len(sample[header].cells) == 1:
            scores[Dialect(None)] = 1, 0.0  # one named column
        elif header is not None and (header == 0 or agreeing > 0.3 or separator in ",\t"):
            scores[Dialect(separator)] = 2, agreeing
        elif separator in ("\t", *_WELL_KNOWN) and agreeing >= (0.8 if maybe_plain else 0.6):
            scores[Dialect(separator)] = 0, agreeing + 0.1 * (separator == "\t")
        elif separator in _IN_PROSE:
            if need_label and agreeing == 1:
                scores[Dialect(separator)] = 0, 0.5
        elif agreeing >= 0.6 and not maybe_plain:
            # A first line without the separator is a title only if a header follows it.
            if len(sample[0].cells) > 1 or separator == "," or header_in(sample, source):
                scores[Dialect(separator)] = 0, agreeing
    return max(scores, key=scores.__getitem__, default=None if maybe_plain else Dialect(None))


def _standard_dialect(file: DataFile, lines: Sequence[str]) -> Dialect | None:
    """Return the usual separator that makes every row as wide as the first, if there is one.

    With decimal commas, `;` and `,` may both do that. The one that shows a column's name wins.
    """
    if any(all(mark in line for line in lines) for mark in _WELL_KNOWN):
        return None
    names = {}
    for separator in "\t,;":
        sample = _sample(file, Dialect(separator))
        if len(widths := {len(row.cells) for row in sample}) == 1 and widths != {1}:
            cells = sample[0].cells
            names[separator] = sum(names_a_column(cell, file.source, whole=True) for cell in cells)
    if not names.get(";"):  # Prose has semicolons too.
        names.pop(";", None)
    return Dialect(max(names, key=names.__getitem__)) if names else None


def _is_one_named_column(file: DataFile) -> bool:
    sample = _sample(file, Dialect(","))
    return all(len(row.cells) == 1 for row in sample) and named_header(sample, file.source) == 0


def _sample(file: DataFile, dialect: Dialect) -> list[Row]:
    rows: list[Row] = []
    with suppress(QuoteError):
        rows.extend(
            itertools.islice(filter(filled, read_delimited(file, dialect).rows), _SAMPLE_ROWS)
        )
    return rows


def _stated(file: DataFile, typed: str) -> Dialect:
    """The separator may be in the text too, which then takes a line's surplus fields."""
    source = file.source
    separator = _SPELLED_OUT.get(typed.lower(), typed)
    if not separator or set(separator) & set('"\r\n'):
        raise DataError(f'--separator cannot be {typed!r}. Write it as in --separator "_!_".')
    has_quotes = len(separator) == 1 and separator in USUAL
    sample = _sample(file, Dialect(separator, has_quotes))
    if not (widths := sorted(len(row.cells) for row in sample if len(row.cells) > 1)):
        if has_quotes:
            return Dialect(separator)
        raise DataError(
            f"No line of {file.name} has the separator {separator!r}. Check --separator."
        )
    if names := _header_names(sample, source, has_quotes=has_quotes):
        return Dialect(separator, has_quotes, len(names), text_column_among(names, source))
    text, label, time = (
        max((int(name) for name in source.asked(role) if name.isdecimal()), default=0)
        for role in ("text", "label", "time")
    )
    # A few lines may lack their last fields.
    width = max(text, label, time, 2 if separator == " " else widths[len(widths) // 10])
    if not text and width == 2 < max(widths) and (label or not has_quotes):
        text = 3 - label if label else _text_end(sample, source)
    return Dialect(separator, has_quotes, width, text - 1 if text else None)


def _header_names(sample: list[Row], source: Source, *, has_quotes: bool) -> list[str] | None:
    if has_quotes or source.header_row:
        header = find_header(Table([], lambda: sample), source)
        return header.row.cells if header.names_columns else None
    # A text that was cut at its spaces is easily taken for a header.
    names = sample[0].cells
    is_named = not source.lacks_header and named_header(sample[:1], source, whole=True) is not None
    return names if is_named and all(names_a_column(name, source) for name in names[-2:]) else None


def _text_end(sample: Sequence[Row], source: Source) -> int:
    """1 or 2. The labels are at the end of the lines that has a few words, and not just one.

    Sentences, too, begin with a few words. But those turn up inside other sentences as well.
    """
    inside = {_bare(word) for row in sample for word in row.cells[1:-1]}
    ends = [[row.cells[at] for row in sample] for at in (0, -1)]
    sizes = [
        len(set(words)) if len(set(words)) > 1 and all(map(_bare, words)) else len(sample) + 1
        for words in ends
    ]
    are_apart = [sum(_bare(x) in inside for x in words) < len(sample) / 20 for words in ends]
    fewer, more = sorted(sizes)
    labels = sizes.index(fewer)
    is_clear = fewer < more and (more > len(sample) / 2 or more >= 4 * fewer)
    if sum(are_apart) == 1 and len(sample) >= 20 and sizes[are_apart[1]] < 0.8 * len(sample):
        return 2 - are_apart[1]
    if not is_clear or (fewer > 3 and are_apart[1 - labels] > are_apart[labels]):
        raise DataError(
            f"In {source.name}, it is not clear whether the label is the first word of a line or "
            "the last. Say which with --label 1 or --label 2, or name the text with --text."
        )
    return 2 - labels


def _bare(word: str) -> str:
    return re.sub(r"\W", "", word).casefold()


def _possible_separators(lines: Sequence[str]) -> list[str]:
    """The separators to try on a file that starts with `lines`. Of equals, the first one wins.

    `|,|` splits a file as evenly as the `,` inside it does, so it has to come before.
    """
    counts = Counter(run for line in lines for run in set(_RUN_OF_MARKS.findall(line)))
    runs = [
        f" {run} " if all(line.count(f" {run} ") == line.count(run) for line in lines) else run
        for run, _ in counts.most_common(5)
        if _could_separate(run, lines)
    ]
    known = [run for run in _WELL_KNOWN if any(run in line for line in lines)]
    usual = [x for mark in USUAL[:4] for x in (*(run for run in runs if mark in run), mark)]
    # A title that is padded with `|` must not make that win over `|,|`.
    beaten = set("".join(run for run in known if sum(run in x for x in lines) > len(lines) / 2))
    ordered = dict.fromkeys([*known, *usual, *runs, *USUAL[4:]])
    return [separator for separator in ordered if separator in known or separator not in beaten]


def _could_separate(run: str, lines: Sequence[str]) -> bool:
    symmetrical = run == run[::-1] or run[0] in "<["
    if not symmetrical or run[0] in ",;!" or sum(run in line for line in lines) < 0.6 * len(lines):
        return False
    # Where `|` also stands alone, `||` and `|-|` are an empty column and a column of dashes.
    return run[0] != "|" or sum("|" in line.replace(run, "") for line in lines) < len(lines) / 2
