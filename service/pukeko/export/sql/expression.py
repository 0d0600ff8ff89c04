"""A model as one expression: its label or number, or a class's probability."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from pukeko.arrays import Floats
from pukeko.export.refusals import CannotHold, too_large, unknown_part
from pukeko.export.sql.columns import read_cells
from pukeko.export.sql.dialects import DIALECTS, Dialect, DialectName
from pukeko.export.sql.models import choice, inner_cells, output_terms
from pukeko.export.sql.query import Query
from pukeko.export.sql.rules import rule_answer
from pukeko.export.sql.steps import Cells
from pukeko.export.sql.trees import tree_answer
from pukeko.models import Form, Model
from pukeko.models.rules.rule_list import RuleList
from pukeko.models.trees.tree import Tree
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.models.wrappers.searched import Searched
from pukeko.stored import array_bytes

# The SQL is about half as long as the model's arrays, and no database takes more than 1 GB of it.
MAX_BYTES = 200_000_000


def as_sql(model: Model, dialect: DialectName | None = None, probability: int | None = None) -> str:
    """Return an expression over the feature columns. Raises `CannotHold` where `check_sql` does.

    dialect: None for one that SQLite and Postgres both run.
    probability: the code of the class whose probability it gives, instead of the model's answer.
    """
    check_sql(model)
    if probability is None and not isinstance(own := _unsearched(model), Form):
        return _plugins_sql(own)
    query, cells = _started(model, DIALECTS[dialect])
    if probability is None:
        return query.written(_answer(model, query, cells))
    return query.written(output_terms(model, query, cells)[probability])


def check_sql(model: Model) -> None:
    """Raise `CannotHold` if the model has no SQL. It drafts the expression, but not its tables."""
    if array_bytes(model) > MAX_BYTES:
        raise too_large(f"a model of over {MAX_BYTES // 10**6} MB")
    if any("\0" in label for label in model.schema.classes):
        raise CannotHold("a class whose name has a NUL character")
    query, cells = _started(model, _Draft())
    query.check(_answer(model, query, cells))


class _Draft(Dialect):
    is_draft = True
    plans_long_cases = False

    def number(self, number: float) -> str:
        return "0"

    def element(self, values: NDArray[Any], index: str) -> str:
        return f"({index})"

    def aggregate(self, function: str, term: Callable[..., str], *columns: Floats) -> str:
        return term(*["0"] * len(columns))

    def look_up(self, table: dict[str, int] | dict[float, int], key: str) -> str:
        return f"({key})"


def _started(model: Model, dialect: Dialect) -> tuple[Query, Cells]:
    query = Query(dialect, (column.name for column in model.schema.features))
    return query, read_cells(query, model.schema.features)


def _answer(model: Model, query: Query, cells: Cells) -> str:
    """A tree or a list of rules is written for people to read, and a plug-in writes its own."""
    model = _unsearched(model)
    if isinstance(model, Pipeline):
        return _answer(model.inner, query, inner_cells(model, query, cells))
    if isinstance(model, Tree):
        return tree_answer(model, query, cells)
    if isinstance(model, RuleList):
        return rule_answer(model, query, cells)
    if not isinstance(model, Form):
        return _plugins_answer(model, query, cells)
    terms, classes = output_terms(model, query, cells), model.schema.classes
    return query.dialect.word_at(classes, choice(model, query, terms)) if classes else terms[0]


def _plugins_answer(model: Model, query: Query, cells: Cells) -> str:
    """Its SQL names the features, so a subquery's columns stand in for the table's."""
    own, name = _plugins_sql(model), DIALECTS[None].name
    used = [cell for cell in cells if cell.column.name.replace('"', '""') in own]
    columns = ", ".join(f"{cell.shown} AS {name(cell.column.name)}" for cell in used)
    return f"(SELECT {own} FROM (SELECT {columns}) AS _features)" if used else own


def _plugins_sql(model: Model) -> str:
    try:
        return model.sql()
    except Exception as error:  # Training asks this too, and must not fail for it.
        raise unknown_part(model) from error


def _unsearched(model: Model) -> Model:
    return _unsearched(model.inner) if isinstance(model, Searched) else model
