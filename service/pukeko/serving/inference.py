"""Answering a request of the Open Inference Protocol: its bytes in, and its bytes out."""

import json
from typing import Any

from pydantic_core import to_json

from pukeko.errors import InvalidInput, quoted, suggestion
from pukeko.io.limits import Limits
from pukeko.notices import Notice
from pukeko.serving.predictor import PredictOptions, Predictor
from pukeko.serving.tensors import (
    InferenceParameters,
    InferenceRequest,
    InferenceResponse,
    OutputTensor,
    TensorMetadata,
    as_bytes,
)
from pukeko.table import Schema
from pukeko.validation import parse_json


def input_tensors(schema: Schema) -> list[TensorMetadata]:
    return [
        TensorMetadata(name=f.name, datatype="FP64" if f.type == "numeric" else "BYTES", shape=[-1])
        for f in schema.features
    ]


def output_tensors(schema: Schema, rows: int) -> list[OutputTensor]:
    if not schema.classes:
        return [OutputTensor(name="value", datatype="FP64", shape=[rows])]
    return [
        OutputTensor(name="label", datatype="BYTES", shape=[rows]),
        OutputTensor(
            name="probabilities",
            datatype="FP64",
            shape=[rows, len(schema.classes)],
            parameters={"classes": json.dumps(schema.classes)},
        ),
    ]


def parse_inference(body: bytes, limits: Limits, predictor: Predictor) -> InferenceRequest:
    request = parse_json(InferenceRequest, body)
    predictor.check_size(request.inputs[0].shape[0], limits)
    return request


def answer_inference(
    name: str, request: InferenceRequest, after_json: bytes, predictor: Predictor
) -> tuple[list[bytes], int | None]:
    """Return the answer in pieces, and the length of its JSON if tensors follow that as bytes."""
    parameters = request.parameters or InferenceParameters()
    tensors, notices = _predict(predictor, request.rows(after_json), parameters)

    outputs, binary = [], []
    for output, as_binary in _wanted(request, tensors, parameters.binary_data_output):
        if as_binary:
            binary.append(as_bytes(output.data or (), output.datatype))
            output.parameters = {**(output.parameters or {}), "binary_data_size": len(binary[-1])}
            output.data = None
        outputs.append(output)
    response = InferenceResponse(
        model_name=name,
        model_version=predictor.id,
        id=request.id,
        parameters={"warnings": to_json(notices).decode()} if notices else None,
        outputs=outputs,
    )
    text = response.model_dump_json(exclude_none=True).encode()
    return [text, *binary], len(text) if binary else None


def _predict(
    predictor: Predictor, rows: list[dict[str, Any]], parameters: InferenceParameters
) -> tuple[dict[str, OutputTensor], tuple[Notice, ...]]:
    schema = predictor.model.schema
    options = PredictOptions(**parameters.model_dump(include={"strict", "threshold", "costs"}))
    predicted = predictor.predict_records(rows, options)
    tensors = output_tensors(schema, len(rows))
    tensors[-1].data = predicted.outputs.ravel().tolist()
    if schema.classes:
        tensors[0].data = [schema.classes[code] for code in predicted.labels.tolist()]
    return {tensor.name: tensor for tensor in tensors}, predicted.notices


def _wanted(
    request: InferenceRequest, tensors: dict[str, OutputTensor], binary_by_default: bool
) -> list[tuple[OutputTensor, bool]]:
    """In the order asked for, each with whether it goes as bytes."""
    wanted = []
    for output in request.outputs or ():
        if output.name not in tensors:
            detail = f"There is no output {quoted(output.name)}. {suggestion(output.name, tensors)}"
            raise InvalidInput("unknown_output", detail)
        binary = output.parameters.binary_data if output.parameters else None
        wanted.append((tensors[output.name], binary_by_default if binary is None else binary))
    return wanted or [(tensor, binary_by_default) for tensor in tensors.values()]
