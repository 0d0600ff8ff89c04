"""No name can forge a line in what a model writes, or send a code to a terminal."""

from dataclasses import replace

import pytest

from pukeko.export.networks.files import write_network
from pukeko.models import View
from pukeko.table import Schema
from pukeko.table.samples import mixed_table
from tests.models.every_form import able_to, fitted

TAIL = "\nFORGED\r\x1b[2J\x9b\u2028\u202e"


def awkward_table(task):
    def renamed(column):
        values = tuple(value + TAIL for value in column.values)
        return replace(column, name=column.name + TAIL, values=values)

    table = mixed_table(task, rows=60)
    schema = Schema(tuple(map(renamed, table.schema.features)), renamed(table.schema.target))
    return replace(table, schema=schema)


def assert_inert(text):
    for line in text.split("\n"):
        assert line.expandtabs().isprintable() and not line.startswith("FORGED"), line


@pytest.mark.parametrize(
    ("task", "name"), [(t, name) for t in ("classification", "regression") for name in able_to(t)]
)
def test_text_drawings_and_sentences(task, name):
    model = fitted(name, awkward_table, task)
    for view in (View(), View(member=0)):
        assert_inert(model.text(view))
        assert_inert(model.dot(view))
        assert ">FORGED" not in model.dot(view)
    assert_inert(model.explain(awkward_table(task).x[0])["text"])


@pytest.mark.parametrize("format", ["bif", "xmlbif"])
def test_network_files(format):
    assert_inert(write_network(fitted("bayes_net", awkward_table, "classification"), format))
