"""The verdict where there is drift: what to do, given all of its causes."""

from collections.abc import Sequence

from textcnn.evaluation.evidence import FEWEST_GROUPS
from textcnn.evaluation.served import ServedFigures
from textcnn_monitoring.causes import Cause
from textcnn_monitoring.wording import Bilingual, joined, say


def advice(causes: Sequence[Cause], served: ServedFigures | None, *, has_texts: bool) -> Bilingual:
    kinds = {cause.kind for cause in causes} - {"class_mix"}
    if "preprocessing" in kinds:  # Nothing should be learnt from altered texts.
        steps = ["fix_caller" if len(kinds) == 1 else "fix_caller_first"]
    elif "new_class" in kinds:
        steps = ["add_class"]
    elif "promise" in kinds:
        steps = ["meet_target"]
    elif "vocabulary" in kinds and served and 2 * served.labelled > served.texts:
        steps = ["add_rows"]
    elif "vocabulary" in kinds:
        steps = ["label_new", "start_review" if has_texts else "no_text"]
    elif any(cause.name == "accuracy" for cause in causes):
        steps = ["accuracy_fell"]
    elif kinds and served and served.accuracy is not None and served.labelled >= FEWEST_GROUPS:
        steps = ["accuracy_held"]
    elif kinds:
        steps = ["label_sample"] if has_texts else ["less_sure", "no_text"]
    else:
        steps = ["only_mix"]
    return joined(*map(say, ["drift", *steps]))
