"""A model as an ONNX file: its inputs, its outputs and its limits."""

import json
from dataclasses import replace

import numpy as np

from pukeko.export.onnx.models import choice, outputs
from pukeko.export.onnx.rows import read_inputs
from pukeko.export.onnx.tensors import Tensor, constant, in_order
from pukeko.export.refusals import CannotHold, too_large
from pukeko.models import Model
from pukeko.stored import array_bytes
from pukeko.table import Schema

# A file holds 2 GB at most, and writing or loading one takes several times its size in memory.
MAX_BYTES = 500_000_000


def as_onnx(model: Model) -> bytes:
    """Raises `CannotHold` exactly where `check_onnx` does."""
    from pukeko.export.onnx.protobuf import serialized

    check_onnx(model)
    schema = model.schema
    inputs, rows = read_inputs(schema.features)
    answers = outputs(model, rows)
    results: dict[str, tuple[Tensor, list[str | int]]]
    if schema.classes:
        labels = constant(schema.classes, object).take(choice(model, answers))
        results = {
            "label": (labels, ["rows"]),
            "probabilities": (answers, ["rows", schema.outputs]),
        }
    else:
        results = {"value": (answers.reshape(-1), ["rows"])}
    names = renamed_outputs(schema)
    about = {"target": schema.target.name, "classes": json.dumps(schema.classes)}
    return serialized(inputs, {names.get(n, n): result for n, result in results.items()}, about)


def check_onnx(model: Model) -> None:
    """Raise `CannotHold` if the model has no ONNX file. It builds the graph, but writes nothing."""
    features = model.schema.features
    names = {column.name for column in features}
    if not features or "" in names or len(names) < len(features):
        raise CannotHold("a model without features, or without a name for each")
    limit = too_large(f"a model of over {MAX_BYTES // 10**6} MB")
    if array_bytes(model) > MAX_BYTES:
        raise limit
    # Listing every spelling of every category is slow, and cannot fail.
    _, rows = read_inputs(
        [replace(c, type="numeric", values=()) if c.values else c for c in features]
    )
    arrays = (v for node in in_order([outputs(model, rows)]) for v in node.attributes.values())
    if sum(array.nbytes for array in arrays if isinstance(array, np.ndarray)) > MAX_BYTES:
        raise limit


def renamed_outputs(schema: Schema) -> dict[str, str]:
    """Return new names for the outputs that have a column's, since a graph's names must differ."""
    taken = {column.name for column in schema.features}
    renamed: dict[str, str] = {}
    for name in ("label", "probabilities") if schema.classes else ("value",):
        while renamed.get(name, name) in taken:
            renamed[name] = renamed.get(name, name) + "_"
    return renamed
