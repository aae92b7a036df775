import subprocess
import sys

from tests.core import made_up
from tests.core.fuzzing import fuzz
from tests.support import need


def test_a_short_seeded_fuzz_finds_nothing(tmp_path):
    need("clang")
    assert fuzz(tmp_path, "-runs=6000") == 0


def test_the_first_answer_imports_only_numpy():
    script = (
        "import sys, numpy; before = set(sys.modules); import textcnn;"
        "textcnn.Classifier.load(sys.argv[1]).predict(['好']);"
        "print(*{x.split('.')[0] for x in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, made_up.RELEASED]).split() == [
        b"textcnn"
    ]
