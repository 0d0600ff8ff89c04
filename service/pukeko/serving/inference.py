"""Answering a request of the Open Inference Protocol: its bytes in, and its bytes out."""

import json

from pydantic_core import to_json

from pukeko.errors import InvalidInput, quoted, suggestion
from pukeko.io.limits import Limits
from pukeko.serving.predictor import Predicted, PredictOptions, Predictor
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


def id_tensor(rows: int) -> OutputTensor:
    """A further output of an alias that logs."""
    return OutputTensor(name="id", datatype="BYTES", shape=[rows])


def parse_inference(body: bytes, limits: Limits, predictor: Predictor) -> InferenceRequest:
    request = parse_json(InferenceRequest, body)
    predictor.check_size(request.inputs[0].shape[0], limits)
    return request


def inference_options(request: InferenceRequest) -> PredictOptions:
    parameters = request.parameters or InferenceParameters()
    return PredictOptions(**parameters.model_dump(include={"strict", "threshold", "costs"}))


def as_inference(
    name: str, request: InferenceRequest, predictor: Predictor, predicted: Predicted
) -> tuple[list[bytes], int | None]:
    """Return the answer in pieces, and the length of its JSON if tensors follow that as bytes."""
    parameters, tensors = (
        request.parameters or InferenceParameters(),
        _tensors(predictor, predicted),
    )
    about: dict[str, str] = {}
    if predicted.notices:
        about["warnings"] = to_json(predicted.notices).decode()
    if predicted.alias_version:
        about["alias_version"] = str(predicted.alias_version)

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
        parameters=about or None,
        outputs=outputs,
    )
    text = response.model_dump_json(exclude_none=True).encode()
    return [text, *binary], len(text) if binary else None


def _tensors(predictor: Predictor, predicted: Predicted) -> dict[str, OutputTensor]:
    schema, rows = predictor.model.schema, len(predicted.labels)
    tensors = output_tensors(schema, rows)
    tensors[-1].data = predicted.outputs.ravel().tolist()
    if schema.classes:
        tensors[0].data = [schema.classes[code] for code in predicted.labels.tolist()]
    if predicted.ids is not None:
        tensors.append(id_tensor(rows).model_copy(update={"data": list(predicted.ids)}))
    return {tensor.name: tensor for tensor in tensors}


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
