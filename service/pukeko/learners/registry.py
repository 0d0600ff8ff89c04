"""Finding learners by name.

An entry point in the group `pukeko.learners` names a learner class, or a module or package that
is searched for them. The built-in learners arrive by the same road.
"""

import inspect
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Annotated, Any, get_args

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema
from pydantic_core import PydanticCustomError

from pukeko.discovery import module_names
from pukeko.errors import quoted, suggestion
from pukeko.learners.learner import TREES_PER_FIT, Learner
from pukeko.table import Task
from pukeko.validation import validated

MAX_NESTING = 6
MAX_FITS = 100_000

logger = logging.getLogger(__name__)
_nesting: ContextVar[int] = ContextVar("nesting", default=0)


@cache
def algorithms() -> dict[str, type[Learner]]:
    found: dict[str, type[Learner]] = {}
    # Built-in learners go first, so that no plug-in can take their names.
    for entry in sorted(entry_points(group="pukeko.learners"), key=lambda e: e.name != "built_in"):
        with _costing_only_itself(entry.value):
            for learner in _learners_in(entry.load()):
                if entry.name != "built_in":
                    _vet(learner)
                name = learner.model_fields["algorithm"].default
                if found.setdefault(name, learner) is not learner:
                    logger.warning("Skipped %s: the name %r is taken.", learner, name)
    return dict(sorted(found.items()))


def _vet(learner: Any) -> None:
    """Fail here, where it costs only the plug-in, and not later in the list of all learners."""
    if not _is_named_learner(learner):
        raise TypeError(f"{learner} must subclass Learner and give `algorithm` a default.")
    if not isinstance(getattr(learner, "family", None), str):
        raise TypeError(f"{learner} must set `family`.")
    if not learner.tasks or not set(learner.tasks) <= set(get_args(Task)):
        raise TypeError(f"The `tasks` of {learner} must be a tuple of some of {get_args(Task)}.")
    learner().model_dump_json()
    json.dumps(learner.model_json_schema(), allow_nan=False)


def _learners_in(source: Any) -> Iterator[type[Learner]]:
    if not inspect.ismodule(source):
        yield source
        return
    for name in module_names(source):
        with _costing_only_itself(name):
            yield from filter(_is_named_learner, vars(import_module(name)).values())


def _is_named_learner(value: Any) -> bool:
    return (
        isinstance(value, type)
        and issubclass(value, Learner)
        and isinstance(value.model_fields["algorithm"].default, str)
    )


@contextmanager
def _costing_only_itself(name: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit):
        logger.exception("The learners in %s could not be loaded.", name)


def parse_learner(value: Any) -> Learner:
    """The learner that `{"algorithm": name, **parameters}` describes."""
    if isinstance(value, Learner):
        return value
    name = value.get("algorithm") if isinstance(value, dict) else None
    if not isinstance(name, str):
        raise _refusal('A learner is an object such as {"algorithm": "c45"}.')
    if name not in algorithms():
        raise _refusal(f"There is no algorithm {quoted(name)}. {suggestion(name, algorithms())}")
    if _nesting.get() >= MAX_NESTING:
        raise _refusal(f"Learners nest at most {MAX_NESTING} deep.")
    token = _nesting.set(_nesting.get() + 1)
    try:
        learner = validated(algorithms()[name], value)
    finally:
        _nesting.reset(token)
    if learner.fits() > MAX_FITS:
        raise _refusal(
            f"This learner would train {learner.fits():,} models, and the limit is "
            f"{MAX_FITS:,}. In a forest or a booster, {TREES_PER_FIT} trees count as one. "
            "Use fewer rounds or trees, or less nesting."
        )
    return learner


def _refusal(message: str) -> PydanticCustomError:
    return PydanticCustomError("bad_learner", "{message}", {"message": message})


# This does not spell out the union of all learners, which is recursive. The OpenAPI document puts
# a reference to that union in place of the format.
_SCHEMA = WithJsonSchema(
    {
        "type": "object",
        "format": "learner",
        "properties": {"algorithm": {"type": "string"}},
        "required": ["algorithm"],
    }
)

# The type of a parameter that is itself a learner.
AnyLearner = Annotated[
    Learner,
    PlainValidator(parse_learner),
    PlainSerializer(lambda learner, info: learner.model_dump(mode=info.mode)),
    _SCHEMA,
]
# A learner that was checked when it was stored. Its plug-in may be gone by now.
LearnerJson = Annotated[dict[str, Any], _SCHEMA]
