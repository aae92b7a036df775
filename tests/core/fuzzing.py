"""Fuzz the loader and the tokeniser under ASan and UBSan: `make fuzz SECONDS=3600`."""

import os
import subprocess
import sys
from pathlib import Path

from core.build import CORE, compile_core
from tests.core import made_up

_SANITISERS = (
    "-O1", "-g", "-DTEXTCNN_SANITIZE", "-fno-sanitize-recover=all",
    "-fsanitize=fuzzer,address,undefined,float-cast-overflow",
)  # fmt: skip


def fuzz(folder, *limits):
    """An input that fails is left in `folder`."""
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    models = made_up.model_files()
    for name, content in models.items():
        (corpus / name).write_bytes(content)
    for number, text in enumerate(made_up.texts(500)[280:]):
        (corpus / f"text-{number}").write_bytes(text.encode("utf-8", "surrogatepass"))
    program = compile_core(folder / "fuzz", *_SANITISERS, CORE / "fuzz/fuzz.c", compiler=["clang"])
    return subprocess.run(
        [program, corpus, "-seed=1", "-timeout=60", "-print_final_stats=1", *limits],
        env=os.environ | {"TEXTCNN_FUZZ_MODELS": ":".join(str(corpus / x) for x in models)},
        cwd=folder,
    ).returncode


if __name__ == "__main__":
    sys.exit(fuzz(Path("build/fuzz").absolute(), f"-max_total_time={sys.argv[1]}"))
