"""Writing a review workbook from a file or a traffic log."""

from collections import Counter
from pathlib import Path

from textcnn.base.progress import OnProgress, tell
from textcnn.curation.selection import read_candidates, select
from textcnn.curation.workbook import check_review_output, write_review
from textcnn.data.table import Source
from textcnn.inference.classifier import Classifier


def prepare_review(
    model: Path,
    source: Source,
    output: Path,
    *,
    rows: int,
    random_rows: int,
    seed: int,
    on_progress: OnProgress,
) -> Counter[str]:
    """Gives how many rows were chosen for each reason."""
    check_review_output(output, model, source.path)
    classifier, notes = Classifier.load(model), list[str]()
    candidates = read_candidates(source, classifier, notes)
    picks = select(classifier, candidates, rows, random_rows, seed)
    tell(on_progress, notes)
    write_review(output, picks, classifier)
    return Counter(pick.why for pick in picks)
