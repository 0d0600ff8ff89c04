"""A whole model as an SQL expression."""

from dataclasses import replace
from functools import singledispatch
from itertools import islice

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, quoted
from pukeko.export.sql.columns import over_columns, with_columns
from pukeko.export.sql.dates import sql_gap, sql_part
from pukeko.export.sql.rules import rules_sql
from pukeko.export.sql.trees import tree_sql
from pukeko.export.sql.values import sql_answer, sql_at_most, sql_name, sql_value
from pukeko.features.derived.dates import READABLE_PARTS, DateGap, DateParts
from pukeko.features.derived.step import Derived, Deriver
from pukeko.features.derived.sums import WeightedSum
from pukeko.features.discretize import Discretize
from pukeko.features.discretizers import binned_column
from pukeko.models import Form, Model
from pukeko.models.constant import Constant
from pukeko.models.rules.rule_list import RuleList
from pukeko.models.trees.soft import SoftTree
from pukeko.models.trees.tree import Tree
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.models.wrappers.searched import Searched
from pukeko.table import Column


@singledispatch
def as_sql(model: Model) -> str:
    """Return an expression over the feature columns that gives the model's answer."""
    return Model.sql(model) if isinstance(model, Form) else model.sql()


as_sql.register(RuleList, rules_sql)
as_sql.register(Tree, lambda model: tree_sql(model.smoothed_nodes, model.schema))
as_sql.register(Constant, lambda model: sql_answer(model.schema, model.output))
as_sql.register(Searched, lambda model: as_sql(model.inner))


@as_sql.register
def _soft_tree(model: SoftTree) -> str:
    raise InvalidInput(
        "unsupported_format",
        "A tree with soft thresholds cannot be written as SQL. Train it without them, or export "
        "with format=pukeko.",
    )


@as_sql.register
def _pipeline(model: Pipeline) -> str:
    if isinstance(model.step, Derived):
        return _derived(model, model.step)
    if not isinstance(model.step, Discretize):
        return Model.sql(model)
    features, inner = model.schema.features, as_sql(model.inner)
    bins = {
        features[feature]: _bin_sql(features[feature], cuts)
        for feature, cuts in model.step.cuts_by_feature().items()
        if sql_name(features[feature]) in inner
    }
    return over_columns(bins, with_columns(inner, bins, "binned"))


def _derived(model: Pipeline, step: Derived) -> str:
    named = _with_sums_numbered(model.inner, step)
    features, inner = model.schema.features, as_sql(named)
    made, cells = iter(named.schema.features[len(step.kept) :]), {}
    used: list[Column] = []
    for deriver in step.derivers:
        sources = [features[at] for at in deriver.sources]
        for place, column in enumerate(islice(made, len(deriver.columns(sources)))):
            if sql_name(column) in inner:
                cells[column] = _derived_sql(deriver, sources, place, column)
                used += sources
    return over_columns(used, with_columns(inner, cells, "derived"))


def _with_sums_numbered(inner: Model, step: Derived) -> Model:
    """Postgres keeps 63 bytes of a name, and the names of two sums may begin alike."""
    if not isinstance(inner, Tree) or not all(isinstance(d, WeightedSum) for d in step.derivers):
        return inner
    kept, stem = inner.schema.features[: len(step.kept)], "sum"
    while any(column.name.lower().startswith(stem) for column in kept):
        stem = f"_{stem}"
    sums = (Column(f"{stem}_{number}") for number in range(1, len(step.derivers) + 1))
    return replace(inner, schema=replace(inner.schema, features=(*kept, *sums)))


def _derived_sql(deriver: Deriver, sources: list[Column], place: int, made: Column) -> str:
    if isinstance(deriver, WeightedSum):
        terms = zip(deriver.weights, sources, strict=True)
        return " + ".join(f"({weight!r}) * {sql_name(source)}" for weight, source in terms)
    if isinstance(deriver, DateGap):
        return sql_gap(*sources)
    if isinstance(deriver, DateParts) and deriver.parts[place] in READABLE_PARTS:
        return sql_part(sources[0], deriver.parts[place], made)
    raise InvalidInput(
        "unsupported_format",
        f"SQL cannot compute {quoted(made.name)} as the model does. Train with "
        '"derive": ["dates"] for a model that it can, or export with format=pukeko.',
    )


def _bin_sql(column: Column, cuts: Floats) -> str:
    bins = binned_column(column, cuts)
    tests = [
        *(sql_at_most(column, cut) for cut in cuts.tolist()),
        f"{sql_name(column)} IS NOT NULL",
    ]
    cases = "".join(
        f"    WHEN {test} THEN {sql_value(bins, code)}\n" for code, test in enumerate(tests)
    )
    return f"CASE\n{cases}  END"
