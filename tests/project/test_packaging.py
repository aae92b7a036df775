import platform
import runpy
import sysconfig

import pytest
from packaging import tags

from tests.support import ROOT


@pytest.mark.parametrize(
    ("processor", "target", "expected"),
    [
        ("arm64", "10.9", "macosx_11_0_arm64"),
        ("arm64", "", "macosx_14_0_arm64"),
        ("x86_64", "10.13", "macosx_10_13_x86_64"),
        ("x86_64", "12", "macosx_12_0_x86_64"),
    ],
)
def test_pip_accepts_the_tag_of_a_mac_wheel(monkeypatch, processor, target, expected):
    hook = runpy.run_path(str(ROOT / "core/python/hatch_build.py"))
    monkeypatch.setattr(sysconfig, "get_platform", lambda: "macosx-10.9-universal2")
    monkeypatch.setattr(platform, "machine", lambda: processor)
    monkeypatch.setattr(platform, "mac_ver", lambda: ("14.5", (), processor))
    monkeypatch.setenv("MACOSX_DEPLOYMENT_TARGET", target)
    assert hook["platform_tag"]() == expected
    assert expected in set(tags.mac_platforms((14, 5), processor))
