"""Looking inside a model, as every export must."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

from pukeko.arrays import Floats
from pukeko.models import Model
from pukeko.models.ensembles.stack import Stack
from pukeko.models.wrappers.least_cost import LeastCost
from pukeko.models.wrappers.wrapped import Wrapped
from pukeko.stored import Stored


def parts(value: object) -> Iterator[Stored]:
    """Yield a model and every stored part within it."""
    if isinstance(value, Stored):
        yield value
        value = tuple(contents(value).values())
    if isinstance(value, tuple | list):
        for item in value:
            yield from parts(item)


def contents(value: object) -> dict[str, Any]:
    """Return a stored part's fields by name."""
    if not (isinstance(value, Stored) and is_dataclass(value)):
        return {}
    return {field.name: getattr(value, field.name) for field in fields(value)}


def deciding_costs(model: Model) -> Floats | None:
    """Return the costs by which a model chooses its class, or None if it takes the likeliest."""
    if isinstance(model, LeastCost):
        return model.costs
    if isinstance(model, Stack):
        return deciding_costs(model.combiner)
    return deciding_costs(model.inner) if isinstance(model, Wrapped) else None
