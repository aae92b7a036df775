"""Writing a review workbook from a file or a traffic log."""

from collections import Counter
from pathlib import Path

from textcnn.base.progress import OnProgress, tell
from textcnn.curation.selection import read_candidates, select, select_first
from textcnn.curation.workbook import Sheet, check_review_output, write_review
from textcnn.data.source import Source
from textcnn.evaluation.wording import chosen_language
from textcnn.inference.classifier import Classifier
from textcnn.text.tokenizer import default_tokenizer


def prepare_review(
    model: Path | None,
    source: Source,
    output: Path,
    *,
    rows: int,
    random_rows: int,
    seed: int,
    language: str,
    on_progress: OnProgress,
) -> Counter[str]:
    """Gives how many rows were chosen for each reason. Without a model, it is a first batch."""
    check_review_output(output, *filter(None, (model, source.path)))
    classifier = Classifier.load(model) if model else None
    notes = list[str]()
    candidates = read_candidates(source, classifier, notes)
    if classifier:
        picks = select(classifier, candidates, rows, random_rows, seed)
        classes = classifier.labels
        fields = classifier.fields
        task = classifier.task
    else:
        picks = select_first(candidates, rows, seed)
        named = list(source.asked("text"))
        classes = []
        fields = named if len(named) > 1 else []
        task = source.task or "single"
    tell(on_progress, notes)
    language = chosen_language(language, default_tokenizer().scan([pick.text for pick in picks]))
    write_review(output, picks, Sheet(classes, fields, task, language))
    return Counter(pick.why for pick in picks)
