"""Reaching into a learner's parameters by name, as searches and sweeps do."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from pukeko.errors import InvalidInput, quoted, suggestion
from pukeko.learners.fitting import check_learner
from pukeko.learners.learner import Learner
from pukeko.learners.registry import parse_learner
from pukeko.table import Table

LONGEST_DESCRIPTION = 80


def with_parameters(learner: Learner, changes: Mapping[str, Any]) -> Learner:
    """A checked copy. A name may be a path, such as `base.min_leaf` or `members.0.k`."""
    settings = learner.model_dump(mode="json")
    # A new `base` goes in before any of its parameters.
    for path in sorted(changes, key=lambda path: path.count(".")):
        *steps, last = path.split(".")
        holder = settings
        for step in steps:
            holder = holder[_key(holder, step, path, learner)]
        holder[_key(holder, last, path, learner)] = _spelt_out(changes[path])
    try:
        return parse_learner(settings)
    except ValueError as error:
        reason = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
        tried = ", ".join(f"{path} = {quoted(value)}" for path, value in changes.items())
        raise InvalidInput(
            "bad_parameter", f"{learner.algorithm} cannot take {tried}: {reason.rstrip('.')}."
        ) from error


def require_fit_for(learner: Learner, table: Table) -> None:
    """For a learner that `with_parameters` made, whose tasks may have changed with them."""
    if table.schema.task not in learner.supported_tasks():
        raise InvalidInput("wrong_task", f"{describe(learner)} cannot do {table.schema.task}.")
    check_learner(learner, table)


def _key(holder: Any, step: str, path: str, learner: Learner) -> Any:
    keys = range(len(holder)) if isinstance(holder, list) else holder
    known = {str(key): key for key in keys} if isinstance(holder, list | dict) else {}
    known.pop("algorithm", None)
    if step not in known:
        hint = suggestion(step, known) if known else "There is nothing to set there."
        raise InvalidInput(
            "unknown_parameter", f"{learner.algorithm} has no parameter {quoted(path)}. {hint}"
        )
    return known[step]


def _spelt_out(value: Any) -> Any:
    """A copy, in which a learner has its defaults, so that a longer path can reach them."""
    try:
        return parse_learner(value).model_dump(mode="json")
    except ValueError:
        return json.loads(json.dumps(value))


def changed_parameters(learner: Learner) -> dict[str, Any]:
    """Those that are not at their defaults."""
    defaults = type(learner).model_validate({})
    return {name: value for name, value in learner if value != getattr(defaults, name)}


def describe(learner: Learner) -> str:
    """A short name for tables and charts, such as `bagging(base=cart, rounds=50)`."""
    changed = ", ".join(f"{k}={_shown(v)}" for k, v in changed_parameters(learner).items())
    if len(changed) > LONGEST_DESCRIPTION:
        changed = changed[:LONGEST_DESCRIPTION] + "…"
    return f"{learner.algorithm}({changed})" if changed else learner.algorithm


def _shown(value: Any) -> str:
    if isinstance(value, Learner):
        return describe(value)
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_shown, value))}]"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    return f"{value:.4g}" if isinstance(value, float) else str(value)
