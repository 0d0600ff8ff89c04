"""Saying which part of a model a format cannot hold, and how to train one without it."""

from collections.abc import Sequence

from pukeko.errors import InvalidInput, Option, quoted
from pukeko.features.derived.step import Deriver
from pukeko.stored import Stored
from pukeko.table import Column

_IN_WORDS = {
    "bayes_net": "a Bayesian network",
    "embedding_network": "a neural network",
    "fuzzy_rules": "fuzzy rules",
    "layers": "a neural network",
    "neighbours": "nearest neighbours",
    "soft_tree": "a tree with soft thresholds",
}


class CannotHold(Exception):
    """`part` completes "The format cannot hold …". `advice` is whole sentences, with `options`."""

    def __init__(self, part: str, advice: str = "", options: Sequence[Option] = ()) -> None:
        super().__init__(part, advice, options)
        self.part, self.advice, self.options = part, advice, options

    def problem(self, title: str, other_format: str) -> InvalidInput:
        other = Option("format", other_format)
        detail = f"{title} cannot hold {self.part}. Export with {other}. {self.advice}"
        return InvalidInput("unsupported_format", detail.rstrip(), (other, *self.options))


def unknown_part(part: Stored) -> CannotHold:
    name = getattr(part, "form", type(part).__name__)
    words = _IN_WORDS.get(name, f"the model's part {quoted(name)}")
    return CannotHold(words, "Or train another learner.")


def unknown_feature(deriver: Deriver, sources: Sequence[Column], made: Column) -> CannotHold:
    text = next((column for column in sources if column.type == "text"), None)
    if text is None:
        part = f"the feature {quoted(made.name)}, which is made by {quoted(deriver.form)}"
        return CannotHold(part, "Or train another learner.")
    as_categories = Option("nominal", text.name)
    return CannotHold(
        f"the feature {quoted(made.name)}, which is made of the text in {quoted(text.name)}",
        'Or train with "derive": ["dates", "categories"], which leaves text out. If that column '
        f"holds names or labels, upload the table with {as_categories} to keep it.",
        [as_categories],
    )


def too_large(what: str) -> CannotHold:
    return CannotHold(what, "Or train a smaller model.")
