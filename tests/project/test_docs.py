import contextlib
import csv
import re
import shutil
import subprocess

import openpyxl
import pytest

from tests.support import FEEDBACK, ROOT, running
from textcnn.settings import Settings

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def answer_review(path):
    truth, book = (
        dict(csv.reader(FEEDBACK.read_text("utf-8").splitlines())),
        openpyxl.load_workbook(path),
    )
    for _, text, answer, *_ in book["review"].iter_rows(min_row=2):
        answer.value = truth.get(text.value)
    book.save(path)


def test_the_tutorials_commands_run(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    blocks = re.findall(
        r"```bash\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.DOTALL
    )
    folder, url, printed = tmp_path, "", ""
    with contextlib.ExitStack() as stack:
        for block in blocks:
            if block.startswith("textcnn serve"):
                url = stack.enter_context(running(folder, *block.split()[1:])).url
                continue
            line = ["bash", "-ec", block.replace("http://127.0.0.1:8080", url)]
            done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, block + done.stderr
            folder, printed = tmp_path / "build/tutorial", printed + done.stdout
            if "textcnn review" in block:
                answer_review(folder / "review.xlsx")
    expected = "It serves this model", "No drift", "Live accuracy", "Compared on 45 rows"
    assert [words for words in expected if words not in printed] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text("utf-8")
    keys = [f"{section}.{name}" for section, own in Settings().model_dump().items() for name in own]
    assert [key for key in keys if f"`{key}`" not in page] == []
