"""From scores to probabilities, and from those to a label."""

from collections.abc import Sequence

from pukeko.export.sql.dialects import total
from pukeko.export.sql.query import Query
from pukeko.table import Schema

# Stands for the logarithm of 0, since SQLite has no way to write an infinity.
IMPOSSIBLE = -1e300


def normalized(query: Query, amounts: Sequence[str]) -> list[str]:
    terms = [*map(query.let, amounts)]
    whole = query.let(total(terms))
    return [query.let(f"{term} / {whole}") for term in terms]


def softmax(query: Query, scores: Sequence[str]) -> list[str]:
    dialect, terms = query.dialect, [*map(query.let, scores)]
    best = query.let(dialect.greatest(*terms))
    return normalized(query, [dialect.exp(f"{term} - {best}") for term in terms])


def among_all(
    query: Query, shares: Sequence[str], present: Sequence[int], classes: int
) -> list[str]:
    """Return a share for each class, which is 0 for those that are not present."""
    by_code = dict(zip(present, shares, strict=True))
    return [by_code.get(code, query.dialect.double(0)) for code in range(classes)]


def argmax(query: Query, amounts: Sequence[str]) -> str:
    """Return the place of the greatest. The first wins a tie, and NULLs give NULL."""
    terms = [*map(query.let, amounts)]
    cases = " ".join(f"WHEN {term} THEN {at}" for at, term in enumerate(terms))
    return query.let(f"CASE {query.dialect.greatest(*terms)} {cases} END")


def answer_of(query: Query, schema: Schema, outputs: Sequence[str]) -> str:
    """Return the likeliest class, or the predicted number."""
    if not schema.classes:
        return outputs[0]
    return query.dialect.word_at(schema.classes, argmax(query, outputs))


def weighted_sum(query: Query, terms: Sequence[str], weights: Sequence[float]) -> str:
    """Weights that are all but 0 are left out, or Postgres would find the product to underflow."""
    pairs = zip(terms, weights, strict=True)
    products = [f"{query.dialect.number(w)} * {term}" for term, w in pairs if abs(w) > 1e-50]
    return total(products) if products else query.dialect.double(0)
