"""The commands that `dvc.yaml` runs."""

from pathlib import Path
from typing import Annotated

import typer

from textcnn.errors import require_extra
from textcnn_cli import options
from textcnn_cli.output import answer, print_json
from textcnn_cli.progress import progress_bars

app = typer.Typer(
    help="Run one stage of dvc.yaml. Example: `textcnn stage prepare`", no_args_is_help=True
)
Params = Annotated[Path, typer.Option(help="The parameters.")]
_PARAMS = Path("params.yaml")
# A function of `dvc_stages`: what it does
_STAGES = {
    "data": "Download the demo titles, if data.path asks for them.",
    "inputs": "Note the installed code, the files that settings name, and the current targets.",
    "prepare": "Read, audit and split the data.",
    "train": "Train, recording learning curves with DVCLive.",
    "export": "Quantise, calibrate and set thresholds.",
    "evaluate": "Measure on the test rows, and write the report.",
    "drift": "Test drift.path for drift.",
}


def _add_stage(name: str, purpose: str) -> None:
    @app.command(name, help=f"{purpose} Example: `textcnn stage {name}`")
    def run(params: Params = _PARAMS, as_json: options.Json = False) -> None:
        require_extra("monitor" if name == "drift" else "pipelines")
        from textcnn.settings import load_settings
        from textcnn_pipelines import dvc_stages

        with progress_bars() as on_progress:
            output = getattr(dvc_stages, name)(load_settings(params), on_progress)
        if as_json:
            print_json({"output": str(output)})


for _name, _purpose in _STAGES.items():
    _add_stage(_name, _purpose)


@app.command()
def use(data: options.Data, params: Params = _PARAMS, as_json: options.Json = False) -> None:
    """Set data.path in params.yaml. Example: `textcnn stage use data/tickets.xlsx`"""
    require_extra("pipelines")
    from textcnn_pipelines.dvc_stages import use_data

    use_data(params, data)
    if as_json:
        print_json({"output": str(params)})


@app.command()
def summary(as_json: options.Json = False) -> None:
    """Show the last run's results and what to try next. Example: `textcnn stage summary`"""
    require_extra("pipelines")
    from textcnn_pipelines.dvc_stages import LastRun

    answer(LastRun(), as_json)
