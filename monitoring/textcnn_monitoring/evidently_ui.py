"""Evidently's own web UI, on a copy of the workspace that holds only what it can read quickly."""

import contextlib
import io
import json
import tempfile
import threading
from pathlib import Path
from typing import Any

from textcnn_monitoring.history import DAMAGED
from textcnn_monitoring.quiet_evidently import load_evidently
from textcnn_monitoring.snapshots import without_plots

AsgiApp = Any


class EvidentlyUi:
    """Its own file watcher misses renames, and one damaged snapshot makes every page fail."""

    def __init__(self, workspace: Path) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self._copy = tempfile.TemporaryDirectory(prefix="textcnn-")
        self._files: set[tuple[Path, int]] = set()
        self._app: AsgiApp = None

    def app(self) -> AsgiApp:
        """Built again if the workspace has changed. That blocks, for seconds the first time."""
        with self._lock:
            files = self._look()
            if self._app is None or files != self._files:
                self._app, self._files = self._build(files), files
            return self._app

    def close(self) -> None:
        self._copy.cleanup()

    def _look(self) -> set[tuple[Path, int]]:
        files = set()
        for pattern in ("*/metadata.json", "*/dashboard.json", "*/snapshots/*.json"):
            for path in self._workspace.glob(pattern):
                with contextlib.suppress(FileNotFoundError):
                    files.add((path, path.stat().st_mtime_ns))
        return files

    def _build(self, files: set[tuple[Path, int]]) -> AsgiApp:
        load_evidently()
        from evidently.ui.service.app import create_app, get_config

        root = Path(self._copy.name)
        for path, _ in self._files - files:
            (root / path.relative_to(self._workspace)).unlink(missing_ok=True)
        for path, _ in files - self._files:
            with contextlib.suppress(*DAMAGED):  # The first page names what is damaged.
                document = json.loads(path.read_bytes())
                content = json.dumps(
                    without_plots(document) if path.parent.name == "snapshots" else document
                )
                (copy := root / path.relative_to(self._workspace)).parent.mkdir(
                    parents=True, exist_ok=True
                )
                copy.write_text(content)
        config = get_config(workspace=str(root))
        config.telemetry.enabled = config.storage.autorefresh = False
        with contextlib.redirect_stdout(io.StringIO()):  # It prints its components.
            return create_app(config)
