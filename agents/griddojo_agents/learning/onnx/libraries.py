"""The libraries of the `onnx` extra, imported when they are first needed."""

import importlib
import os
from typing import Any

from griddojo import InputError


def library(name: str) -> Any:
    """`onnx`, `onnxruntime` or `onnxscript`. A missing one is named with its install command."""
    # ONNX Runtime reports to its maker over the network, unless this is set before it starts. Its own
    # `disable_telemetry_events` comes too late for the first report.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(f"{name} is not installed. Install griddojo with its extra: pip install '.[onnx]'.") from None
