import re

import pytest

from tests.support import ROOT
from textcnn.settings import Settings

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text("utf-8")
    keys = [f"{section}.{name}" for section, own in Settings().model_dump().items() for name in own]
    assert [key for key in keys if f"`{key}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_to_headings_lead_somewhere(page):
    def headings(path):
        titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    links = re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", page.read_text("utf-8"))
    assert [
        link for link in links if link[1] not in headings(page.parent / (link[0] or page.name))
    ] == []
