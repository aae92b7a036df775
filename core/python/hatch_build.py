"""Compiles the core when pip builds or installs the package."""

import os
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
        build_data.update(pure_python=False, tag=f"py3-none-{platform_tag()}")


def platform_tag() -> str:
    system = sysconfig.get_platform()
    if system.startswith("macosx"):
        # It is built for one processor, and for this macOS or later, whatever Python was built for.
        processor = platform.machine()
        stated = os.environ.get("MACOSX_DEPLOYMENT_TARGET") or platform.mac_ver()[0]
        major, minor = map(int, f"{stated}.0".split(".")[:2])
        if major >= 11 or processor == "arm64":  # pip knows only N_0, and no ARM Mac before 11.
            major, minor = max(major, 11), 0
        system = f"macosx-{major}-{minor}-{processor}"
    return system.replace("-", "_").replace(".", "_")
