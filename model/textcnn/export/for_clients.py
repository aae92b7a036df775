"""Exports for clients: a model file without its record, and a page that holds it."""

import base64
import dataclasses
import json
from importlib import resources
from pathlib import Path

from textcnn.artifact import format_3
from textcnn.artifact.model_file import ModelFile
from textcnn.base.file_kinds import FileKind
from textcnn.base.files import check_output, write_bytes, write_text
from textcnn.base.native import BUILT
from textcnn.errors import TextCNNError
from textcnn.inference.classifier import Classifier

_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline' 'wasm-unsafe-eval'; "
    "img-src data:"
)
_SOURCE = """
const bytesOf = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
const opening = Classifier.load(bytesOf(MODEL), { wasm: bytesOf(WASM) });
globalThis.offlineSource = {
  describe: async () => ({ name: "", fields: (await opening).fields }),
  async explain(text) {
    const model = await opening, answer = { ...model.explain(text), ...model.predict([text])[0] };
    return { answer, remark: model.remark(text), version: model.version };
  },
};
"""


def slim(classifier: Classifier) -> bytes:
    """Without held-out scores, row hashes, the drift reference and where the data came from."""
    file = ModelFile.from_bytes(classifier.to_bytes(), "The model")
    return format_3.write(dataclasses.replace(file.model, record=None), file.base_version)


def export_slim(classifier: Classifier, path: Path, source: Path) -> None:
    if path.exists() and path.samefile(source):
        raise TextCNNError(
            f"The slim model would replace {source}, whose record of training would be lost. "
            "Choose another name for -o."
        )
    check_output(path, FileKind.MODEL)
    write_bytes(path, slim(classifier))


def export_page(classifier: Classifier, path: Path) -> None:
    """The try-it page, with a policy that forbids the browser any request."""
    check_output(path, FileKind.REPORT)
    held = {"MODEL": slim(classifier), "WASM": Path(BUILT, "textcnn.wasm").read_bytes()}
    script = "".join(
        f"const {name} = {json.dumps(base64.b64encode(content).decode())};\n"
        for name, content in held.items()
    )
    script += Path(BUILT, "textcnn.js").read_text("utf-8") + _SOURCE
    page = (resources.files("textcnn.http") / "page.html").read_text("utf-8")
    policy = f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
    page = page.replace("<title>", f"{policy}<title>", 1)
    write_text(
        path, page.replace("</main>", f'</main>\n<script type="module">\n{script}</script>', 1)
    )
