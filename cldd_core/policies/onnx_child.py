"""The limited process in which a user's ONNX model runs. Its folder has `model.onnx` and the columns."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from cldd_core.policies.limited import Refusal, serve

BATCH_ROWS = 10_000
NUMBER_TYPES = {
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
    "tensor(int64)": np.int64,
    "tensor(int32)": np.int32,
    "tensor(bool)": np.bool_,
}


def score(job: dict[str, Any]) -> Any:
    content = Path("model.onnx").read_bytes()
    parts = list(_messages(onnx.load_model_from_string(content)))
    if any(isinstance(p, onnx.TensorProto) and (p.external_data or p.data_location) for p in parts):
        raise Refusal("It keeps data in other files. Export it as one file.")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    inputs, output = session.get_inputs(), job["output"] or session.get_outputs()[-1].name
    _respell(job["columns"], parts)
    matrix = len(inputs) == 1 and job["inputs"]
    columns = {i.name: [_column(job, name, i.type) for name in matrix or [i.name]] for i in inputs}
    classes = job["classes"] or _recorded_classes(parts)
    step = 1 if any(i.shape and i.shape[0] == 1 for i in inputs) else BATCH_ROWS

    scores = np.empty(job["rows"])
    for start in range(0, job["rows"], step):
        rows = slice(start, min(start + step, job["rows"]))
        feed = {i.name: np.column_stack([read(rows) for read in columns[i.name]]) for i in inputs}
        feed |= {i.name: feed[i.name][:, 0] for i in inputs if len(i.shape) == 1}
        batch = _bad_class(session.run([output], feed)[0], job["bad_class"], classes)
        if batch.shape != (rows.stop - start,):
            raise Refusal(f"Its output {output!r} does not give one score for each row.")
        scores[rows] = batch
    return scores


def _messages(message: Any) -> Iterator[Any]:
    """Every part of a model, inside subgraphs and functions too."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _messages(part)


def _recorded_classes(parts: list[Any]) -> list[str]:
    for part in parts:
        if isinstance(part, onnx.AttributeProto) and part.name.startswith("classlabels_"):
            return [text.decode() for text in part.strings] or [str(number) for number in part.ints]
    return []


def _respell(columns: dict[str, Any], parts: list[Any]) -> None:
    """Give each category the model's own spelling. An encoder would take NORTH for an unknown region."""

    def key(text: str) -> str:
        return " ".join(text.split()).casefold()

    lists = (getattr(part, field, ()) for part in parts for field in ("strings", "string_data"))
    known = dict.fromkeys(text.decode(errors="replace") for texts in lists for text in texts)
    by_key = {key(text): text for text in known}
    for stored in columns.values():
        stored["levels"] = [t if t in known else by_key.get(key(t), t) for t in stored.get("levels", [])]


def _column(job: dict[str, Any], name: str, kind: str) -> Any:
    """A function from a range of rows to this feature's values, in the type that the model takes."""
    if name not in job["columns"]:
        raise Refusal(
            f"It reads {name!r}, which is not among the features. "
            "If that is one matrix, list its columns under checkpoint.inputs."
        )
    stored = job["columns"][name]
    if kind == "tensor(string)":
        if "codes" not in stored:
            raise Refusal(f"It reads {name!r} as text. Ask for the column to be listed under `categorical`.")
        if stored.get("untested_blanks"):
            raise Refusal(
                f"Some rows are blank in {name!r} and none of its sample's are, "
                "so nothing shows that it scores "
                "them as the original does. Add such a row to the sample, "
                "or bar them under decision.allowed_inputs."
            )
        levels, codes = np.array([*stored["levels"], job["blank"]], object), np.load(stored["codes"], "r")
        return lambda rows: levels[codes[rows]]
    if "numbers" not in stored or kind not in NUMBER_TYPES:
        raise Refusal(f"It reads {name!r} as {kind}, which the column cannot be given as.")
    values, dtype = np.load(stored["numbers"], "r"), NUMBER_TYPES[kind]
    if not np.issubdtype(dtype, np.floating) and (values.astype(dtype) != values).any():
        raise Refusal(f"It reads {name!r} as {kind}, and the column has blanks or fractions.")
    return lambda rows: values[rows].astype(dtype)


def _bad_class(output: Any, bad: str, classes: list[str]) -> Any:
    if isinstance(output, list):  # one map from class to probability for each row
        classes = [str(key) for key in output[0]]
        output = np.array([list(row.values()) for row in output])
    if output.dtype.kind != "f":
        raise Refusal("Its output is not a score. Name the one that is under checkpoint.output.")
    if output.ndim == 1 or output.shape[1] == 1:
        return output.reshape(-1)
    if len(classes) != output.shape[1]:
        raise Refusal(f"Its output has {output.shape[1]} columns. Name them under checkpoint.classes.")
    if bad not in classes:
        raise Refusal(f"Its classes are {classes[:10]}. Set checkpoint.bad_class to one of them.")
    return output[:, classes.index(bad)]


if __name__ == "__main__":
    serve(score)
