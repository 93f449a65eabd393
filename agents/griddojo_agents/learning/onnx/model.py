"""Checks an ONNX model, and runs it on one thread. A model can name other files, and none of them is ever read."""

import importlib
import os
from collections.abc import Iterator
from typing import Any

from griddojo import InputError
from griddojo.core.arrays import Array

INPUTS, OUTPUTS = ("observations", "masks"), ("logits", "values")
#: The entry of a model's metadata in which `export` leaves the network's `Description`.
DESCRIPTION_KEY = "griddojo"

Shape = tuple[int | None, ...]  # None for an axis of any length

_TYPES = {"observations": ("tensor(float)", "float32"), "masks": ("tensor(bool)", "bool")}
_FATAL_ONLY = 4  # a log level: errors reach the user as exceptions


def library(name: str) -> Any:
    """`onnx`, `onnxruntime` or `onnxscript`. A missing one is named with its install command."""
    # ONNX Runtime reports to its maker over the network, unless this is set before it starts. Its own
    # `disable_telemetry_events` comes too late for the first report.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(
            "{name} is not installed. Install griddojo with its extra: pip install '.[onnx]'.", name=name
        ) from None


class OnnxModel:
    """A model with our inputs and outputs, as `logits, values = model(observations, masks)`."""

    def __init__(self, content: bytes, name: str) -> None:
        """`name` is the file's, for error messages."""
        onnx, runtime = library("onnx"), library("onnxruntime")
        self._content, self._name = content, name
        try:
            model = onnx.load_model_from_string(content)
        except Exception:  # protobuf's errors have no common base that onnx names
            raise InputError("{name} is damaged, or is not an ONNX file.", name=name) from None
        if any(_names_a_file(part, onnx) for part in _parts(model)):
            raise InputError(
                "{name} keeps part of its model in another file, and opening it reads no other. "
                "Save it as one file, as torch.onnx.export does with external_data=False.",
                name=name,
            )
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        options.add_session_config_entry("session.load_model_format", "ONNX")
        try:  # from the model that was checked, and not from bytes that another parser might read otherwise
            self._session = runtime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors derive from nothing narrower
            raise InputError("ONNX Runtime cannot load {name}: {cause}", name=name, cause=error) from None
        self.metadata: dict[str, str] = {entry.key: entry.value for entry in model.metadata_props}
        #: For each input, the shape of one row. It is None if the model does not say.
        self.shapes = self._check_signature()

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxModel, (self._content, self._name)

    def __deepcopy__(self, memo: dict[int, Any]) -> "OnnxModel":
        return self  # it has no state, and is safe to share between threads

    def __call__(self, observations: Array, masks: Array) -> tuple[Any, Any]:
        try:
            logits, values = self._session.run(OUTPUTS, dict(zip(INPUTS, (observations, masks), strict=True)))
        except Exception as error:
            raise InputError(f"{self._name} failed on observations of shape {observations.shape}: {error}") from None
        return logits, values

    def _check_signature(self) -> dict[str, Shape | None]:
        inputs = {entry.name: entry for entry in self._session.get_inputs()}
        outputs = [entry.name for entry in self._session.get_outputs()]
        if inputs.keys() != set(INPUTS):
            hint = " An exporter may drop an input that nothing uses." if inputs.keys() < set(INPUTS) else ""
            raise InputError(
                f"{self._name} has the inputs {list(inputs)}, and an agent needs 'observations' and 'masks'.{hint}"
            )
        if not set(outputs) >= set(OUTPUTS):
            raise InputError(f"{self._name} has the outputs {outputs}, and an agent needs 'logits' and 'values'.")
        shapes: dict[str, Shape | None] = {}
        for key, entry in inputs.items():
            if entry.type != _TYPES[key][0]:
                raise InputError(f"In {self._name}, the input {key!r} is a {entry.type}. It must be {_TYPES[key][1]}.")
            shape = tuple(length if isinstance(length, int) else None for length in entry.shape)
            if shape and shape[0] is not None:
                raise InputError(
                    f"In {self._name}, the input {key!r} has a fixed batch size of {shape[0]}. "
                    "Export it with a dynamic first axis."
                )
            shapes[key] = shape[1:] if shape else None
        return shapes


def _parts(model: Any) -> Iterator[Any]:
    """Every message in the model. Tensors also hide in attributes, subgraphs, functions and sparse tensors."""
    waiting = [model]
    while waiting:
        yield (part := waiting.pop())
        for field, value in part.ListFields():
            if field.message_type is not None:
                waiting.extend([value] if hasattr(value, "ListFields") else value)


def _names_a_file(part: Any, onnx: Any) -> bool:
    if isinstance(part, onnx.TensorProto):
        return part.data_location != onnx.TensorProto.DEFAULT or bool(part.external_data)
    return isinstance(part, onnx.NodeProto) and part.op_type == "EPContext"  # a compiled model, kept beside it
