import json
import urllib.parse

import pytest

from tests.support import FEEDBACK
from textcnn.text.damage import DAMAGE, damage_flags

TEXT = "快递三天了还没到"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (TEXT.encode().decode("latin-1"), "mojibake"),
        (TEXT.encode().decode("cp1252", "replace"), "mojibake"),
        (TEXT.encode().decode("gbk", "ignore"), "mojibake"),
        (TEXT.encode("gbk").decode("latin-1"), "mojibake"),
        (TEXT.encode("gbk").decode("utf-8", "replace"), "mojibake"),
        (TEXT.encode("ascii", "replace").decode(), "mojibake"),
        ("it’s".encode().decode("cp1252"), "mojibake"),
        (f"<div class='x'>{TEXT}</div>", "html"),
        (TEXT.encode("ascii", "xmlcharrefreplace").decode(), "html"),
        (urllib.parse.quote(TEXT), "url_escapes"),
        (urllib.parse.quote("my card"), "url_escapes"),
        (urllib.parse.quote_plus("where is my card"), "url_escapes"),
        (json.dumps(TEXT), "backslash_escapes"),
    ],
)
def test_each_fault_sets_its_own_flag(text, name):
    assert damage_flags(text) == 1 << DAMAGE.index(name)


def test_ordinary_text_has_no_flag():
    texts = [*FEEDBACK.read_text("utf-8").splitlines(), "café à 50% off", "a < b & c > d", "C++"]
    assert [text for text in texts if damage_flags(text)] == []
