"""Asking Git about a folder."""

import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple


class Commit(NamedTuple):
    revision: str
    has_changes: bool  # whether tracked files differ from it


def checked_out(folder: Path) -> Commit | None:
    """None without Git, or outside a repository."""
    if not shutil.which("git"):
        return None
    if revision := _git(folder, "rev-parse", "--verify", "--quiet", "HEAD"):
        changed = _git(folder, "status", "--porcelain", "--untracked-files=no")
        return Commit(revision, bool(changed))
    return None


def _git(folder: Path, *arguments: str) -> str:
    # Git writes UTF-8, whatever code page Windows has.
    done = subprocess.run(
        ["git", "--no-optional-locks", "-C", str(folder), *arguments],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    return done.stdout.strip()
