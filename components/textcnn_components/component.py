"""How every component is declared. A body runs alone in its pod, so it does its own imports."""

import functools
from collections.abc import Callable
from typing import Any

from kfp import dsl

import textcnn

IMAGE = f"textcnn-pipeline:{textcnn.__version__}"  # until `pipeline compile --image` names yours

# No pip when a pod starts, and no previews: those copy rows of data into a side file.
component: Callable[[Callable[..., Any]], Any] = functools.partial(
    dsl.component, base_image=IMAGE, install_kfp_package=False, artifact_previews=False
)
