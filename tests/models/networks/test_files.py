import json
import re
from dataclasses import replace

import numpy as np
import pyagrum
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pukeko.errors import InvalidInput, TooLarge
from pukeko.export.networks.files import read_network, write_network
from pukeko.models import View
from pukeko.models.archive import dump_model, load_model
from pukeko.models.networks.network import network_in
from pukeko.notices import collect_notices
from pukeko.serving.network_query import query
from pukeko.table.samples import mixed_table
from tests.data import fit
from tests.models.networks.examples import from_nodes, pyagrum_posteriors, worked_network

LUNG = """// Comments go anywhere.
network "lung" { property url = http://example.org/a; }
variable history { type discrete [ 2 ] { yes, no }; }
variable smoker { type discrete[2] { "yes" "no" }; property "position = (1; 2)"; }
/* The last node is the target. */
variable cancer { type discrete [ 2 ] { yes, no }; }
probability ( history ) { table 0.1, 0.9; }
probability ( smoker ) { table 3e-1 .7; }
probability ( cancer | history, smoker ) {
  (no, yes) 0.7, 0.3; (yes, yes) 0.8, 0.2; (yes, no) 0.5, 0.5; (no, no) 0.1, 0.9;
}
"""
CANCER_LINES = LUNG.splitlines()[-2]


def lung_as(format):
    model = worked_network("lung", "cancer")
    return json.dumps(model.structure(View())) if format == "json" else write_network(model, format)


def assert_is_lung(data):
    ours, expected = read_network(data), worked_network("lung", "cancer")
    assert (ours.schema, ours.parents) == (expected.schema, expected.parents)
    assert_allclose(np.vstack(ours.tables), np.vstack(expected.tables))


@pytest.mark.parametrize(
    "lines",
    [
        CANCER_LINES,
        "table 0.8 0.5 0.7 0.1 0.2 0.5 0.3 0.9;",
        "default 0.5 0.5; (no, yes) 0.7, 0.3; (yes, yes) 0.8, 0.2; (no, no) 0.1, 0.9;",
    ],
)
def test_bif_tables_come_in_three_styles(lines):
    assert_is_lung(LUNG.replace(CANCER_LINES, lines).encode())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("format", ["bif", "xmlbif", "json"])
def test_formats_are_told_apart_by_content(format, encoding):
    text = lung_as(format).replace("UTF-8", encoding.removesuffix("-sig"))
    assert_is_lung(text.encode(encoding))


def test_xmlbif_may_carry_its_dtd():
    dtd = '<!DOCTYPE BIF [<!ELEMENT BIF (NETWORK)*><!ATTLIST VARIABLE TYPE (nature) "nature">]>'
    assert_is_lung(lung_as("xmlbif").replace("<BIF ", f"{dtd}<BIF ").encode())


@pytest.mark.parametrize("entity", ['"aaaa"', 'SYSTEM "other.txt"'])
def test_xml_entities_are_refused(entity):
    text = lung_as("xmlbif").replace("<BIF ", f"<!DOCTYPE BIF [<!ENTITY a {entity}>]><BIF ")
    with pytest.raises(InvalidInput, match="XML entity 'a'"):
        read_network(text.replace("smoker", "&a;").encode())


def test_the_target_is_the_one_asked_for_then_the_files_then_the_last():
    exported = write_network(worked_network("lung", "history"), "bif").encode()
    with collect_notices() as notices:
        assert read_network(exported, "smoker").schema.target.name == "smoker"
        assert read_network(exported).schema.target.name == "history"
        assert not notices
        assert read_network(LUNG.encode()).schema.target.name == "cancer"
    assert [notice.code for notice in notices] == ["default_target"]
    with pytest.raises(InvalidInput, match="Did you mean 'cancer'"):
        read_network(exported, "cancr")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "0.5, 0.5",
            "0.5, 0.4",
            "'cancer', where 'history' is 'yes', 'smoker' is 'no', sums to 0.9",
        ),
        ("0.1, 0.9; }", "-0.1, 1.1; }", "'history' holds -0.1, which is not between 0 and 1"),
        ("0.1, 0.9; }", "nan, 1; }", "'history' holds nan"),
        ("0.1, 0.9; }", "0.1, 0.8, 0.1; }", "'history' has 3 numbers, and needs 2"),
        ("(yes, no) 0.5, 0.5;", "", "'smoker' is 'no', has no probabilities"),
        ("(yes, no)", "(yes, yes)", "is given twice"),
        ("(yes, no)", "(yes, maybe)", "a line for 'yes, maybe'"),
        (
            "( history ) { table",
            "( history | cancer ) { default",
            "cycle: 'history' → 'cancer' → 'history'",
        ),
        ("| history", "| histori", "'histori', which is not a node. Did you mean 'history'"),
        ("| history", "| smoker", "lists the parent 'smoker' more than once"),
        ("probability ( smoker ) { table 3e-1 .7; }", "", "'smoker' has no table"),
        ("variable smoker", "variable history", "declares the node 'history' more than once"),
        ('"no"', '"yes"', "lists the value 'yes' more than once"),
        ("[2]", "[3]", "declares '3' values and lists 2"),
        ("3e-1", "a third", "Line 8 of the BIF file has 'a third .7; }' where a number"),
    ],
)
def test_a_wrong_network_is_refused_by_name(old, new, message):
    with pytest.raises(InvalidInput, match=re.escape(message)):
        read_network(LUNG.replace(old, new).encode())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"values"', '"states"', "not a network at 'nodes.0."),
        ("[0.1, 0.9]]}, ", "[0.1], [0.9]]}, ", "needs 2 numbers"),
        ('["history", "cancer"], ', "", "disagree on the edge from 'history' to 'cancer'"),
    ],
)
def test_wrong_json_is_refused_by_name(old, new, message):
    with pytest.raises(InvalidInput, match=re.escape(message)):
        read_network(lung_as("json").replace(old, new).encode())


def test_rounded_lines_are_scaled_to_one():
    model = read_network(LUNG.replace("3e-1 .7", "0.333 0.666").encode())
    assert_allclose(model.tables[1], [[1 / 3, 2 / 3]])


def test_a_short_file_cannot_ask_for_a_huge_table():
    names = [f"n{number}" for number in range(15)]
    text = "".join(f"variable {name} {{ type discrete [4] {{a, b, c, d}}; }}" for name in names)
    for family in (" ".join(names), *names[1:]):
        text += f"probability ({family}) {{ default 1 0 0 0; }}"
    with pytest.raises(TooLarge, match="'n0' has 1,073,741,824 probabilities"):
        read_network(text.encode())


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"[" * 100_000,
        b"<a>" * 100_000,
        b"/*" * 100_000,
        b'<?xml version="1.0" encoding="x"?><a/>',
    ],
    ids=range(5),
)
def test_what_is_no_network_at_all_is_refused(data):
    with pytest.raises(InvalidInput):
        read_network(data)


@pytest.mark.parametrize("format", ["bif", "xmlbif", "json"])
def test_mangled_bytes_give_a_sound_model_or_a_refusal(format):
    rng, original, refused = np.random.default_rng(0), lung_as(format).encode(), 0
    for _ in range(1500):
        data = bytearray(original)
        for _ in range(rng.integers(1, 4)):
            start, source, length = *rng.integers(len(original), size=2), rng.integers(12)
            patches = [b"", rng.bytes(1), original[source : source + length], b"1e999", b'"', b"0"]
            data[start : start + rng.choice([0, 1, length])] = patches[rng.integers(len(patches))]
        try:
            model = read_network(bytes(data))
        except InvalidInput as refusal:
            refusal.detail.encode()
            refused += 1
        else:
            assert query(load_model(dump_model(model)), {}).evidence_probability > 0.99
    assert 1000 < refused < 1500


@pytest.mark.parametrize(("format", "suffix"), [("bif", "bif"), ("xmlbif", "bifxml")])
def test_pyagrum_reads_a_learnt_network_with_odd_names_and_a_constant(format, suffix, tmp_path):
    table = mixed_table()
    table = replace(table, x=np.where(np.arange(6) == 2, 1, table.x))
    edges = [[column.name, "outcome"] for column in table.schema.features[:3]]
    edges += [["outcome", column.name] for column in table.schema.features[3:]]
    model = fit(table, "bayes_net", structure=edges)
    path = tmp_path / f"network.{suffix}"
    path.write_text(write_network(model, format), encoding="utf-8")
    network = pyagrum.loadBN(str(path))
    theirs = pyagrum_posteriors(network, {"size": "large"})
    for number, node in enumerate(network_in(model).nodes):
        if node.name != "size":
            ours = query(model, {"size": "large"}, [node.name]).posteriors[node.name]
            expected = list(theirs[network.variable(number).name()].values())
            assert_allclose(list(ours.values()), expected[: len(ours)], atol=1e-6)


WORDS = st.text(min_size=1, max_size=6) | st.sampled_from(["table", "a b", "a_b", "1.5", "-1", "_"])


@settings(max_examples=40)
@given(names=st.lists(WORDS, min_size=3, max_size=3, unique=True))
@pytest.mark.parametrize(("format", "suffix"), [("bif", "bif"), ("xmlbif", "bifxml")])
def test_any_names_survive_the_round_trip(format, suffix, tmp_path_factory, names):
    model = from_nodes(
        [{"name": name, "values": names, "table": [[0.2, 0.3, 0.5]]} for name in names]
    )
    path = tmp_path_factory.mktemp("names") / f"network.{suffix}"
    path.write_text(write_network(model, format), encoding="utf-8")
    assert read_network(path.read_bytes()).structure(View()) == model.structure(View())
    assert pyagrum.loadBN(str(path)).size() == 3
