"""Finishing the OpenAPI document: the union of learners, problems, keys and examples."""

import copy
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from pukeko.api.examples import EXAMPLES
from pukeko.api.problems import MEDIA_TYPE, InferenceError, speaks_inference
from pukeko.app.monitoring import OutcomesRequest
from pukeko.app.predicting import PredictRequest
from pukeko.learners import algorithms
from pukeko.problems import Problem
from pukeko.serving.tensors import InferenceRequest
from pukeko.store.records import Json

_SCHEMAS = "#/components/schemas/"
_PROBLEM = {MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}
_INFERENCE_ERROR = {"application/json": {"schema": {"$ref": f"{_SCHEMAS}InferenceError"}}}
_FAILURES = {
    "4XX": "401 no key, 403 not allowed, 404 unknown id, 409 wrong state, 413 past a limit, "
    "422 wrong content (400 under /v2), 429 too many.",
    "503": "The database is away. Try again.",
}


def finished(document: Json) -> Json:
    document = copy.deepcopy(document)
    schemas = document["components"]["schemas"]
    for name in ("HTTPValidationError", "ValidationError"):
        schemas.pop(name, None)
    _add_schemas(
        schemas, [Problem, InferenceError, InferenceRequest, PredictRequest, OutcomesRequest]
    )
    _add_learners(schemas)
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            _finish_operation(operation, path)
    linked: Json = _with_learner_references(document)
    return linked


def _add_schemas(schemas: Json, models: list[type[BaseModel]]) -> None:
    _, definitions = models_json_schema(
        [(model, "validation") for model in models], ref_template=_SCHEMAS + "{model}"
    )
    for name, schema in definitions["$defs"].items():
        schemas.setdefault(name, schema)


def _add_learners(schemas: Json) -> None:
    mapping = {}
    for name, learner in algorithms().items():
        title = "".join(word.capitalize() for word in name.split("_")) + "Learner"
        schema = learner.model_json_schema(ref_template=_SCHEMAS + "{model}")
        for inner, definition in schema.pop("$defs", {}).items():
            schemas.setdefault(inner, definition)
        schema["properties"]["algorithm"].pop("default")
        schemas[title] = schema | {"title": title, "required": ["algorithm"]}
        mapping[name] = _SCHEMAS + title
    schemas["Learner"] = {
        "description": "An algorithm and its parameters. Learners nest.",
        "oneOf": [{"$ref": reference} for reference in mapping.values()],
        "discriminator": {"propertyName": "algorithm", "mapping": mapping},
    }


def _with_learner_references(node: Any) -> Any:
    if isinstance(node, list):
        return list(map(_with_learner_references, node))
    if not isinstance(node, dict):
        return node
    if node.get("format") == "learner":
        kept = {name: node[name] for name in ("description", "default") if name in node}
        return {"$ref": f"{_SCHEMAS}Learner", **kept}
    return {name: _with_learner_references(value) for name, value in node.items()}


def _finish_operation(operation: Json, path: str) -> None:
    failure = _INFERENCE_ERROR if speaks_inference(path) else _PROBLEM
    operation["responses"].pop("422", None)
    for response in operation["responses"].values():
        if "itemSchema" in (events := response.get("content", {}).get("text/event-stream", {})):
            # FastAPI writes `itemSchema`, which OpenAPI 3.1 does not have.
            events["schema"] = events.pop("itemSchema")
    for status, description in _FAILURES.items():
        operation["responses"][status] = {"description": description, "content": failure}
    example = EXAMPLES.get(operation["operationId"], {})
    for parameter in operation.get("parameters", ()):
        if parameter["name"] in example:
            parameter["example"] = example[parameter["name"]]
    if "body" in example:
        media_type = "text/csv" if isinstance(example["body"], str) else "application/json"
        content = operation["requestBody"]["content"]
        content.setdefault(media_type, {"schema": {"type": "string"}})["example"] = example["body"]
