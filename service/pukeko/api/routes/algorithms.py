"""Routes that describe the learners."""

import inspect
from functools import cache
from typing import Any

from pydantic import Field

from pukeko.api.requests import new_router
from pukeko.api.resources import Answer, Items
from pukeko.learners import algorithms
from pukeko.store.records import not_found
from pukeko.table import Task

router = new_router("algorithms")


class Algorithm(Answer):
    name: str
    family: str
    summary: str
    tasks: list[Task]
    parameters: dict[str, Any] = Field(
        description='A JSON Schema. A parameter of the format "learner" takes any learner.'
    )


@cache
def _described(name: str) -> Algorithm:
    learner = algorithms()[name]
    return Algorithm(
        name=name,
        family=learner.family,
        summary=" ".join((inspect.getdoc(learner) or "").split("\n\n")[0].split()),
        tasks=list(learner.tasks),
        parameters=learner.model_json_schema(),
    )


@router.get("/algorithms")
def list_algorithms() -> Items[Algorithm]:
    """Every learner that is installed, plug-ins too, on one page."""
    return Items[Algorithm](items=[_described(name) for name in algorithms()])


@router.get("/algorithms/{name}")
def get_algorithm(name: str) -> Algorithm:
    """One learner and its parameters."""
    if name not in algorithms():
        raise not_found("algorithm", name)
    return _described(name)
