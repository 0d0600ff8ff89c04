"""Explaining logistic and linear regression, as equations."""

from collections import Counter, defaultdict

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.explain.encoded.equations import Equations, linear_equations, term_names
from pukeko.explain.generic import as_dot, as_text, importance, structure
from pukeko.explain.text import as_lines
from pukeko.features.encoding import NO_COLUMN, Encoding
from pukeko.models import Json, View
from pukeko.models.linear.logistic import LogisticModel
from pukeko.models.linear.polynomial import Polynomial
from pukeko.table import Column


@structure.register
def _logistic_structure(model: LogisticModel, view: View) -> Json:
    return {
        "form": model.form,
        "classes": model.labels,
        "equations": _logistic_equations(model).to_json(),
    }


@as_text.register
def _logistic_text(model: LogisticModel, view: View) -> str:
    note = "\nEach probability is in proportion to exp(score).\n" * (len(model.present) > 2)
    heading = as_lines(f"Logistic regression of {model.schema.target.name}", "")
    return heading + _logistic_equations(model).text() + note


@importance.register
def _logistic_importance(model: LogisticModel) -> Floats:
    return model.encoding.spread(model.weights - model.weights.mean(axis=1, keepdims=True))


def _logistic_equations(model: LogisticModel) -> Equations:
    titles = [f"score of {label}" for label in model.labels]
    weights, biases = model.weights, model.biases
    if len(titles) == 2:
        titles = [f"log-odds of {model.labels[1]} against {model.labels[0]}"]
        weights, biases = weights[:, 1:] - weights[:, :1], biases[1:] - biases[:1]
    return linear_equations(titles, model.encoding, model.schema.features, weights, biases)


@as_dot.register
def _dot(model: LogisticModel | Polynomial, view: View) -> str:
    return (
        _equations(model) if isinstance(model, Polynomial) else _logistic_equations(model)
    ).dot()


@structure.register
def _structure(model: Polynomial, view: View) -> Json:
    equations = _equations(model).to_json()
    return {
        "form": model.form,
        "degree": model.terms.shape[1],
        "intercept": equations[0]["intercept"],
        "coefficients": {term["term"]: term["coefficient"] for term in equations[0]["terms"]},
        "equations": equations,
        "reference": _references(model),
        "rank": model.rank,
        "rank_deficient": model.rank <= len(model.terms),
        "r2": model.r2,
    }


@as_text.register
def _text(model: Polynomial, view: View) -> str:
    notes = [f"{condition} is the reference: it adds 0." for condition in _references(model)]
    if model.r2 is not None:
        notes.append(f"R² on the training rows: {model.r2:.4f}")
    if model.rank <= len(model.terms):
        notes.append(
            f"Rank-deficient: rank {model.rank} for {len(model.terms) + 1} coefficients, "
            "so others fit as well."
        )
    return _equations(model).text() + as_lines("", *notes)


@importance.register
def _importance(model: Polynomial) -> Floats:
    return model.influence


def _references(model: Polynomial) -> list[str]:
    """The values that have no term: the others of their feature are measured from them."""
    names = term_names(model.encoding, model.schema.features)
    return [names[column] for column in np.setdiff1d(np.arange(len(names)), model.terms)]


def _equations(model: Polynomial) -> Equations:
    factors, offsets = (numbers.tolist() for numbers in model.encoding.own_units())
    terms = [_columns(term) for term in model.terms]
    totals: defaultdict[tuple[int, ...], float] = defaultdict(float)
    for term, weight in zip(terms, model.weights.tolist(), strict=True):
        for columns, share in _multiplied_out(term, factors, offsets).items():
            totals[columns] += model.unit * weight * share
    return Equations(
        model.labels,
        product_names(model.encoding, model.schema.features, model.terms),
        np.array([model.intercept + totals[()]]),
        np.array([totals[term] for term in terms]).reshape(-1, 1),
        (model.unit * model.weights * model.deviations).reshape(-1, 1),
    )


def product_names(encoding: Encoding, features: tuple[Column, ...], terms: Ints) -> list[str]:
    """Such as "age", "age^2" and "age * income"."""
    names = term_names(encoding, features)
    return [
        " * ".join(
            names[column] + f"^{power}" * (power > 1)
            for column, power in Counter(_columns(term)).items()
        )
        for term in terms
    ]


def _columns(term: Ints) -> tuple[int, ...]:
    return tuple(sorted(term[term != NO_COLUMN].tolist()))


def _multiplied_out(
    term: tuple[int, ...], factors: list[float], offsets: list[float]
) -> dict[tuple[int, ...], float]:
    """The product of `factor * x + offset` over a term's columns, as a sum of products of x."""
    expansion: dict[tuple[int, ...], float] = {(): 1.0}
    for column in term:
        longer: defaultdict[tuple[int, ...], float] = defaultdict(float)
        for columns, share in expansion.items():
            longer[(*columns, column)] += share * factors[column]
            longer[columns] += share * offsets[column]
        expansion = longer
    return expansion
