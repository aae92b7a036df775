"""Compiles the core when pip builds or installs the package."""

import platform
import runpy
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_BUILD = runpy.run_path(str(Path(__file__).parents[1] / "build.py"))


class CompileCore(BuildHookInterface[Any]):
    def dependencies(self) -> list[str]:
        return [] if _BUILD["own_compiler"]() else ["ziglang>=0.14"]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        _BUILD["build_python"]("-Wno-error")  # A new compiler's warning must not stop an install.
        # The library has nothing of Python in it, so one wheel serves every Python version.
        system = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        system = system.replace("universal2", platform.machine())  # It is built for one processor.
        build_data.update(pure_python=False, tag=f"py3-none-{system}")
