"""The files of a DVC project. A user's project and this repository get them from one template."""

import json
import re
from importlib import resources

import jinja2
import yaml

import textcnn
from textcnn.base.model_names import DEFAULT_NAME
from textcnn.settings import DataSettings

# A file of the project: its template
_TEMPLATES = {
    "dvc.yaml": "dvc.yaml",
    "params.yaml": "params.yaml",
    ".gitignore": "gitignore",
    ".gitattributes": "gitattributes",
    "README.md": "README.md",
    ".github/workflows/metrics.yml": "metrics.yml",
}


def project_files(
    data: DataSettings, *, demo: bool = False, name: str = DEFAULT_NAME, root: str | None = None
) -> dict[str, str]:
    """Each file's path and content. `demo` adds the stages that only the demo needs.

    For a second model, `root` is the way from its folder to that of the project.
    """
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters["yaml"] = _as_yaml
    folder = resources.files(__package__) / "templates"
    return {
        path: environment.from_string((folder / f"{template}.jinja").read_text("utf-8")).render(
            data=data, demo=demo, name=name, root=root, version=textcnn.__version__
        )
        for path, template in _TEMPLATES.items()
        if not (root and path.startswith(".github"))
    }


def _as_yaml(value: object) -> str:
    is_word = isinstance(value, str) and re.fullmatch(r"[^\W\d][\w./-]*", value)
    is_plain = is_word and yaml.safe_load(str(value)) == value
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)
