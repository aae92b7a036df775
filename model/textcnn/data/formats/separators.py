"""What may stand between the fields of a line."""

import re
from collections import Counter
from collections.abc import Sequence

from textcnn.errors import DataError

USUAL = "\t,;|，；"
# These turn up in published data sets, and never in prose.
WELL_KNOWN = ("_!_", "|,|", "\x01")
_SPELLED_OUT = {"\\t": "\t", "tab": "\t", "space": " ", "\\x01": "\x01", "\\001": "\x01"}
_RUN_OF_MARKS = re.compile(r"[!#$%&*+,\-:;=@^_`|~]{2,8}|(?i:<sep>|\[sep\]|<tab>)")


def stated_separator(typed: str) -> str:
    """The separator that --separator means. A tab is hard to type, so it has other spellings."""
    separator = _SPELLED_OUT.get(typed.lower(), typed)
    if not separator or set(separator) & set('"\r\n'):
        raise DataError(f'--separator cannot be {typed!r}. Write it as in --separator "_!_".')
    return separator


def possible_separators(lines: Sequence[str]) -> list[str]:
    """The separators to try on a file that starts with `lines`. Of equals, the first one wins.

    `|,|` splits a file as evenly as the `,` inside it does, so it has to come before.
    """
    counts = Counter(run for line in lines for run in set(_RUN_OF_MARKS.findall(line)))
    runs = [
        f" {run} " if all(line.count(f" {run} ") == line.count(run) for line in lines) else run
        for run, _ in counts.most_common(5)
        if _could_separate(run, lines)
    ]
    known = [run for run in WELL_KNOWN if any(run in line for line in lines)]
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
