"""Which formats a model can take, and the problem that names the way out where it cannot."""

from collections.abc import Callable
from functools import partial
from typing import Literal, get_args

from pukeko.errors import InvalidInput, TooLarge
from pukeko.export.networks.files import check_network
from pukeko.export.onnx import as_onnx, check_onnx
from pukeko.export.refusals import CannotHold
from pukeko.export.sql import DialectName, as_sql, check_sql
from pukeko.models import Model

ModelFormat = Literal["pukeko", "onnx", "sql", "bif", "xmlbif", "joblib"]

# Each format's writer begins with its check, so what passes here can be written.
_CHECKS: dict[ModelFormat, Callable[[Model], object]] = {
    "onnx": check_onnx,
    "sql": check_sql,
    "bif": check_network,
    "xmlbif": check_network,
}


def formats_of(model: Model) -> list[ModelFormat]:
    """It takes time in proportion to the model's size, so it is not for the API process."""
    return [*filter(partial(_can_take, model), get_args(ModelFormat))]


def write_onnx(model: Model) -> bytes:
    try:
        return as_onnx(model)
    except CannotHold as refusal:
        raise refusal.problem("ONNX", "pukeko") from None


def write_sql(model: Model, dialect: DialectName | None = None, label: str | None = None) -> str:
    """label: a class, to give its probability instead of the model's answer."""
    if label is not None and not model.schema.classes:
        raise InvalidInput(
            "invalid_request", "'probability' is for a model with classes. Leave it out."
        )
    try:
        return as_sql(model, dialect, None if label is None else model.schema.class_index(label))
    except CannotHold as refusal:
        raise refusal.problem("SQL", "onnx" if _can_take(model, "onnx") else "pukeko") from None


def _can_take(model: Model, format: ModelFormat) -> bool:
    try:
        if format in _CHECKS:
            _CHECKS[format](model)
    except (CannotHold, InvalidInput, TooLarge):
        return False
    return True
