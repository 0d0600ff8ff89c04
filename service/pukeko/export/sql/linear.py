"""Linear models in SQL, with the imputing, scaling and one-hot coding that they begin with."""

import numpy as np

from pukeko.arrays import Floats
from pukeko.export.refusals import CannotHold
from pukeko.export.sql.answers import among_all, softmax, weighted_sum
from pukeko.export.sql.dialects import total
from pukeko.export.sql.query import Query
from pukeko.export.sql.steps import Cells
from pukeko.features.encoding import FARTHEST, NO_COLUMN, Encoding
from pukeko.models.linear.logistic import LogisticModel
from pukeko.models.linear.polynomial import Polynomial
from pukeko.models.svm.machine import SupportVectorMachine

_LARGEST = np.finfo(np.float64).max
# A scaled number below this counts as 0, so that Postgres finds no power of it to underflow.
_NEAREST = 1e-20


def logistic_outputs(model: LogisticModel, query: Query, cells: Cells) -> list[str]:
    scores = _sums(model.encoding, model.weights, model.biases, query, cells)
    return among_all(query, softmax(query, scores), model.present.tolist(), model.schema.outputs)


def machine_outputs(model: SupportVectorMachine, query: Query, cells: Cells) -> list[str]:
    if not len(model.weights):
        raise CannotHold(
            f"a support vector machine with the {model.kernel.name} kernel",
            'Or train one with "kernel": "linear".',
        )
    weights, biases = model.weights * model.slopes, model.biases * model.slopes
    odds = [*map(query.let, _sums(model.encoding, weights, biases, query, cells))]
    worst = [[query.dialect.double(0)] for _ in model.present]
    for (low, high), own in zip(model.pairs, odds, strict=True):
        worst[low].append(f"-{own}")
        worst[high].append(own)
    shares = softmax(query, [query.dialect.least(*own) for own in worst])
    return among_all(query, shares, model.present.tolist(), model.schema.outputs)


def polynomial_outputs(model: Polynomial, query: Query, cells: Cells) -> list[str]:
    dialect, encoding = query.dialect, model.encoding
    factors = [term[term != NO_COLUMN].tolist() for term in model.terms]
    plain = np.zeros((encoding.width, 1))
    products, weights = [], []
    columns = _columns(encoding, query, cells) if model.terms.shape[1] > 1 else []
    for own, weight in zip(factors, model.weights.tolist(), strict=True):
        if len(own) == 1:
            plain[own[0]] += weight
        else:
            products.append(" * ".join(columns[column] for column in own) or "1")
            weights.append(weight)
    (first_degree,) = _sums(encoding, plain, np.zeros(1), query, cells)
    standardized = f"({first_degree} + {weighted_sum(query, products, weights)})"
    return [f"{dialect.number(model.intercept)} + {dialect.number(model.unit)} * {standardized}"]


def _sums(
    encoding: Encoding, weights: Floats, biases: Floats, query: Query, cells: Cells
) -> list[str]:
    """Return `encoding.transform(row) @ weights + biases`. A category's weight is looked up."""
    dialect = query.dialect
    terms: list[list[str]] = [[dialect.double(bias)] for bias in biases.tolist()]
    for feature, cell in enumerate(cells):
        own = slice(encoding.starts[feature], encoding.starts[feature + 1])
        if not weights[own].any():
            continue
        if not (levels := encoding.levels[feature]):
            number = query.let(_scaled(encoding, feature, query, cell.value))
            for output in np.flatnonzero(weights[own.start]).tolist():
                terms[output].append(weighted_sum(query, [number], [weights[own.start, output]]))
            continue
        slots = _slots(encoding, feature)[:, np.newaxis]
        by_code = np.where(
            slots == NO_COLUMN, encoding.means[own] @ weights[own], weights[slots[:, 0]]
        )
        code = f"COALESCE({cell.value}, {levels})"
        for output in np.flatnonzero(by_code.any(axis=0)).tolist():
            terms[output].append(dialect.element(by_code[:, output], code))
    return [*map(total, terms)]


def _columns(encoding: Encoding, query: Query, cells: Cells) -> list[str]:
    """Return an expression for each encoded column."""
    columns = []
    for column, feature in enumerate(encoding.origins.tolist()):
        value, levels = cells[feature].value, encoding.levels[feature]
        if not levels:
            columns.append(query.let(_scaled(encoding, feature, query, value)))
            continue
        slots = _slots(encoding, feature)
        by_code = np.where(slots == NO_COLUMN, encoding.means[column], slots == column)
        columns.append(query.let(query.dialect.element(by_code, f"COALESCE({value}, {levels})")))
    return columns


def _slots(encoding: Encoding, feature: int) -> np.ndarray:
    first = int((encoding.levels[:feature] + 1).sum())
    return encoding.slots[first : first + encoding.levels[feature] + 1]


def _scaled(encoding: Encoding, feature: int, query: Query, value: str) -> str:
    """The bounds are tested first, since Postgres raises an error where arithmetic overflows."""
    number = query.dialect.number
    centre, gain = float(encoding.centres[feature]), float(encoding.gains[feature])
    mean = query.dialect.double(encoding.means[encoding.starts[feature]])
    missing = f"WHEN {value} IS NULL THEN {mean}"
    if not gain:
        return f"CASE {missing} ELSE 0 END"
    reach = min(FARTHEST / gain, _LARGEST / 2)
    low, high = max(centre - reach, -_LARGEST), min(centre + reach, _LARGEST)
    return (
        f"CASE {missing} WHEN {value} < {number(low)} THEN {number(-FARTHEST)}"
        f" WHEN {value} > {number(high)} THEN {number(FARTHEST)}\n"
        f"    WHEN abs({value} - {number(centre)}) < {number(max(_NEAREST / gain, 1e-307))} THEN 0"
        f" ELSE ({value} - {number(centre)}) * {number(gain)} END"
    )
