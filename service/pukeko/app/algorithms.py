"""Describing the learners that are installed."""

import inspect
from functools import cache
from typing import Any

from pydantic import Field
from pydantic_core import to_jsonable_python

from pukeko.learners import algorithms
from pukeko.resources.base import Answer
from pukeko.store.records import not_found
from pukeko.table import Task


class Algorithm(Answer):
    name: str
    family: str
    summary: str
    tasks: list[Task]
    parameters: dict[str, Any] = Field(
        description='A JSON Schema. A parameter of the format "learner" takes any learner.'
    )
    regression_defaults: dict[str, Any] = Field(
        description="The defaults that take the place of the schema's for a numeric target."
    )


@cache
def describe_algorithm(name: str) -> Algorithm:
    if name not in algorithms():
        raise not_found("algorithm", name)
    learner = algorithms()[name]
    return Algorithm(
        name=name,
        family=learner.family,
        summary=" ".join((inspect.getdoc(learner) or "").split("\n\n")[0].split()),
        tasks=list(learner.tasks),
        parameters=learner.model_json_schema(),
        regression_defaults=to_jsonable_python(dict(learner.regression_defaults)),
    )
