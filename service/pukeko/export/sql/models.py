"""A whole model as an SQL expression."""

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
from pukeko.features.discretize import Discretize
from pukeko.features.discretizers import binned_column
from pukeko.models import Form, Model
from pukeko.models.constant import Constant
from pukeko.models.rules.rule_list import RuleList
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
    features, inner = model.schema.features, as_sql(model.inner)
    made, cells = iter(model.inner.schema.features[len(step.kept) :]), {}
    used: list[Column] = []
    for deriver in step.derivers:
        sources = [features[at] for at in deriver.sources]
        for place, column in enumerate(islice(made, len(deriver.columns(sources)))):
            if sql_name(column) in inner:
                cells[column] = _derived_sql(deriver, sources, place, column)
                used += sources
    return over_columns(used, with_columns(inner, cells, "derived"))


def _derived_sql(deriver: Deriver, sources: list[Column], place: int, made: Column) -> str:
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
