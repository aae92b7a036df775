"""Write this repository's dvc.yaml and params.yaml from the project template."""

from pathlib import Path

from textcnn.base.files import write_text
from textcnn.settings import DataSettings
from textcnn.workflows.template import project_files

if __name__ == "__main__":
    files = project_files(DataSettings(), demo=True)
    for name in ("dvc.yaml", "params.yaml"):
        write_text(Path(__file__).parents[1] / name, files[name])
