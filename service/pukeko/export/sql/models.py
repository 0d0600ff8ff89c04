"""Any model in SQL. A new form registers one function with `outputs`."""

from collections.abc import Sequence
from functools import singledispatch
from itertools import compress

from pukeko.export.deciding import deciding_costs
from pukeko.export.refusals import unknown_part
from pukeko.export.sql.answers import among_all, argmax, normalized, softmax, weighted_sum
from pukeko.export.sql.bayes import naive_outputs
from pukeko.export.sql.columns import made_cell
from pukeko.export.sql.dialects import TINY, total
from pukeko.export.sql.linear import logistic_outputs, machine_outputs, polynomial_outputs
from pukeko.export.sql.query import Query
from pukeko.export.sql.rules import rule_outputs
from pukeko.export.sql.steps import Cells, transformed
from pukeko.export.sql.trees import booster_outputs, forest_outputs, tree_outputs
from pukeko.metrics.decisions import COST_TIE
from pukeko.models import Model
from pukeko.models.bayes.naive import NaiveTables
from pukeko.models.constant import Constant
from pukeko.models.ensembles.committee import Committee
from pukeko.models.ensembles.output_codes import EDGE, MIN_PROBABILITY, OutputCodes
from pukeko.models.ensembles.stack import Stack
from pukeko.models.linear.logistic import LogisticModel
from pukeko.models.linear.polynomial import Polynomial
from pukeko.models.rules.rule_list import RuleList
from pukeko.models.svm.machine import SupportVectorMachine
from pukeko.models.trees.booster import Booster
from pukeko.models.trees.forest import Forest
from pukeko.models.trees.tree import Tree
from pukeko.models.wrappers.calibrated import (
    SUREST,
    Calibrated,
    Curve,
    IsotonicCurve,
    SigmoidCurve,
)
from pukeko.models.wrappers.least_cost import LeastCost
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.models.wrappers.searched import Searched


@singledispatch
def outputs(model: Model, query: Query, cells: Cells) -> list[str]:
    """Return an expression for each number that `model.predict` gives for a row."""
    raise unknown_part(model)


def output_terms(model: Model, query: Query, cells: Cells) -> list[str]:
    return [*map(query.let, outputs(model, query, cells))]


def choice(model: Model, query: Query, probabilities: Sequence[str]) -> str:
    """Return the code of the class that `model.choose` gives."""
    if (costs := deciding_costs(model)) is None:
        return argmax(query, probabilities)
    expected = [query.let(weighted_sum(query, probabilities, own.tolist())) for own in costs.T]
    least = query.let(query.dialect.least(*expected))
    bar = f"{least} + {query.dialect.number(COST_TIE)} * abs({least})"
    cases = " ".join(f"WHEN {own} <= {bar} THEN {code}" for code, own in enumerate(expected))
    return query.let(f"CASE {cases} END")


def inner_cells(model: Pipeline, query: Query, cells: Cells) -> Cells:
    return transformed(model.step, query, cells, model.inner.schema.features)


outputs.register(Constant, lambda model, query, _: [*map(query.dialect.double, model.output)])
outputs.register(Tree, tree_outputs)
outputs.register(Forest, forest_outputs)
outputs.register(Booster, booster_outputs)
outputs.register(RuleList, rule_outputs)
outputs.register(NaiveTables, naive_outputs)
outputs.register(LogisticModel, logistic_outputs)
outputs.register(Polynomial, polynomial_outputs)
outputs.register(SupportVectorMachine, machine_outputs)
outputs.register(Searched, lambda model, query, cells: outputs(model.inner, query, cells))
outputs.register(LeastCost, lambda model, query, cells: outputs(model.inner, query, cells))


@outputs.register
def _pipeline(model: Pipeline, query: Query, cells: Cells) -> list[str]:
    return outputs(model.inner, query, inner_cells(model, query, cells))


@outputs.register
def _committee(model: Committee, query: Query, cells: Cells) -> list[str]:
    dialect, classes, whole = query.dialect, len(model.schema.classes), model.weights.sum()
    ballots = [output_terms(member, query, cells) for member in model.members]
    if classes and model.votes == "hard":
        chosen = [
            choice(member, query, own) for member, own in zip(model.members, ballots, strict=True)
        ]
        one = dialect.double(1)
        ballots = [
            [f"CASE {own} WHEN {code} THEN {one} ELSE 0 END" for code in range(classes)]
            for own in chosen
        ]
    shares = (model.weights / whole).tolist()
    means = [weighted_sum(query, own, shares) for own in zip(*ballots, strict=True)]
    if not classes:
        return means
    if model.link == "softmax":
        return softmax(query, [f"{mean} * {dialect.number(whole)}" for mean in means])
    return [dialect.least(query.let(mean), dialect.double(1)) for mean in means]


@outputs.register
def _stack(model: Stack, query: Query, cells: Cells) -> list[str]:
    columns = model.combiner.schema.features
    each = len(columns) // len(model.members)
    given = (own for member in model.members for own in outputs(member, query, cells)[-each:])
    stacked = [made_cell(query, *pair) for pair in zip(columns, given, strict=True)]
    return outputs(model.combiner, query, stacked)


@outputs.register
def _output_codes(model: OutputCodes, query: Query, cells: Cells) -> list[str]:
    dialect = query.dialect
    answers = [output_terms(member, query, cells) for member in model.members]
    bits = [choice(member, query, own) for member, own in zip(model.members, answers, strict=True)]
    chances = [own[1] for own in answers]

    def by_class(terms: Sequence[str]) -> list[str]:
        """Add up, for each class, the terms of the members' sides that it is on."""
        return [total([*compress(terms, own)]) for own in model.sides.T]

    sides = [*(f"1 - {own}" for own in chances), *chances]
    both = [_clipped(query, own, MIN_PROBABILITY) for own in sides]
    if model.scheme == "one_vs_rest":
        shares = by_class(["0"] * len(chances) + [f"({own} + {TINY})" for own in chances])
    elif model.scheme == "one_vs_one":
        shares = [f"1 / (1 + {odds})" for odds in by_class([f"(1 / {own} - 1)" for own in both])]
    else:
        logs = by_class([query.let(dialect.ln(own)) for own in both])
        shares = softmax(query, [f"{own} / {model.distance}" for own in logs])
    shares = [*map(query.let, shares)]
    distances = [*map(query.let, by_class([*bits, *(f"(1 - {bit})" for bit in bits)]))]
    nearest, pairs = query.let(dialect.least(*distances)), zip(distances, shares, strict=True)
    winner = argmax(query, [f"CASE {own} WHEN {nearest} THEN {a} ELSE -1 END" for own, a in pairs])
    likeliest, lead = argmax(query, shares), query.let(dialect.greatest(*shares))
    lifted = [
        f"CASE WHEN {winner} = {at} AND {likeliest} <> {at}"
        f" THEN {lead} * {dialect.number(1 + EDGE)} ELSE {own} END"
        for at, own in enumerate(shares)
    ]
    return among_all(query, normalized(query, lifted), model.present.tolist(), model.schema.outputs)


@outputs.register
def _calibrated(model: Calibrated, query: Query, cells: Cells) -> list[str]:
    given = output_terms(model.inner, query, cells)
    mended = [query.let(_mended(c, query, own)) for c, own in zip(model.curves, given, strict=True)]
    whole, pairs = query.let(total(mended)), zip(mended, given, strict=True)
    return [f"CASE WHEN {whole} > 0 THEN {new} / {whole} ELSE {old} END" for new, old in pairs]


@singledispatch
def _mended(curve: Curve, query: Query, probability: str) -> str:
    raise unknown_part(curve)


@_mended.register
def _sigmoid(curve: SigmoidCurve, query: Query, probability: str) -> str:
    dialect, sure = query.dialect, _clipped(query, probability, SUREST)
    terms = [query.let(dialect.ln(f"{sure} / (1 - {sure})")), f"(2 * {probability} - 1)"]
    slopes = [curve.log_odds_slope, curve.probability_slope]
    net = query.let(f"{weighted_sum(query, terms, slopes)} + {dialect.number(curve.bias)}")
    odds = query.let(dialect.exp(f"-abs({net})"))
    return f"CASE WHEN {net} < 0 THEN {odds} ELSE 1 END / (1 + {odds})"


@_mended.register
def _isotonic(curve: IsotonicCurve, query: Query, probability: str) -> str:
    number, given, mended = query.dialect.number, curve.given.tolist(), curve.mended.tolist()
    cases = [f"WHEN {probability} < {number(given[0])} THEN {number(mended[0])}"]
    for start, end, low, high in zip(given, given[1:], mended, mended[1:], strict=False):
        slope = (high - low) / (end - start) if end - start > TINY else 0
        rise = f"{number(slope)} * ({probability} - {number(start)})"
        cases.append(f"WHEN {probability} < {number(end)} THEN {rise} + {number(low)}")
    return "\n    ".join(["CASE", *cases, f"ELSE {query.dialect.double(mended[-1])} END"])


def _clipped(query: Query, probability: str, margin: float) -> str:
    low, high = query.dialect.number(margin), query.dialect.number(1 - margin)
    return query.let(
        f"CASE WHEN {probability} < {low} THEN {low} WHEN {probability} > {high} THEN {high}"
        f" ELSE {probability} END"
    )
