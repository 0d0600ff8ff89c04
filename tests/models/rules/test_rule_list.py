from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pukeko.explain.rules.conditions import condition_text
from pukeko.learners.rules.assembly import Rule, ordered_rules, voting_rules
from pukeko.models import View
from pukeko.models.rules.condition import Condition, is_missing, merged, one_of
from pukeko.models.rules.premises import Premises
from pukeko.table import Column
from pukeko.table.samples import mixed_table
from tests.data import example_table

LOAN = example_table("loan")
NO, YES = map(LOAN.schema.class_index, ("no", "yes"))


def equals(feature, value):
    return one_of(feature, [LOAN.schema.features[feature].values.index(value)])


RULES = [Rule([equals(1, "single")], YES), Rule([equals(0, "no")], NO)]
SINGLE_NON_OWNER, MARRIED_OWNER = LOAN.x[2], LOAN.x[3]


def label(model, row):
    return model.schema.classes[model.predict(row[np.newaxis]).argmax()]


def figures(rule):
    return round(rule["coverage"], 4), round(rule["accuracy"], 4)


def test_coverage_and_accuracy_alone_and_in_place():
    rules = ordered_rules(LOAN, RULES).structure(View())["rules"]
    assert [figures(rule["alone"]) for rule in rules] == [(0.4, 0.5), (0.7, 0.5714)]
    assert [figures(rule) for rule in rules] == [(0.4, 0.5), (0.4, 0.75)]


def test_in_order_the_first_match_decides():
    model = ordered_rules(LOAN, RULES)
    assert label(model, SINGLE_NON_OWNER) == "yes"
    assert model.explain(SINGLE_NON_OWNER)["text"].startswith(
        "Rule 1 fires: marital_status = single, so defaulted = yes "
        "(coverage 40.0%, accuracy 50.0%)."
    )


def test_unordered_matches_vote_by_accuracy():
    model = voting_rules(LOAN, RULES, default=YES)
    assert label(model, SINGLE_NON_OWNER) == "no"
    assert model.explain(SINGLE_NON_OWNER)["votes"] == pytest.approx({"no": 4 / 7, "yes": 0.5})


def test_equal_votes_count_heads_and_a_tie_goes_to_the_first_class():
    third = Rule([Condition(2, high=72)], YES)
    assert label(voting_rules(LOAN, RULES, YES, "equal"), SINGLE_NON_OWNER) == "no"
    assert label(voting_rules(LOAN, [*RULES, third], NO, "equal"), SINGLE_NON_OWNER) == "yes"


@pytest.mark.parametrize("build", [ordered_rules, voting_rules])
def test_with_no_match_the_default_applies(build):
    model = build(LOAN, RULES, YES)
    for row in (MARRIED_OWNER, np.full(3, np.nan)):
        assert label(model, row) == "yes"
        assert model.explain(row)["text"].startswith("No rule matches")


def test_the_text_and_its_depth_limit():
    model = ordered_rules(LOAN, RULES)
    assert model.text(View(depth=1)).splitlines()[2:] == [
        "1. IF marital_status = single THEN defaulted = yes  "
        "(rows 4, coverage 40.0%, accuracy 50.0%)",
        "   … and 1 more (raise the depth to see them)",
        "   OTHERWISE defaulted = no  (rows 2, coverage 20.0%, accuracy 100.0%)",
    ]
    assert model.structure(View(depth=1))["hidden_rules"] == 1


def test_importance_follows_what_a_rule_tells_of_the_class():
    rules = [Rule([Condition(2, 80, 97.5)], YES), Rule([equals(0, "yes")], NO)]
    owner, status, income = ordered_rules(LOAN, rules).importance()
    assert status == 0
    assert income / owner == pytest.approx(np.log(0.3) / np.log(0.7))


COLOUR = Column("c", "nominal", ("red", "green", "blue", "grey", "pink"))


@pytest.mark.parametrize(
    ("condition", "column", "text"),
    [
        (one_of(0, [0, 2]), COLOUR, "c in {red, blue}"),
        (one_of(0, [0, 2, 3]), COLOUR, "c not in {green, pink}"),
        (one_of(0, [0, 1, 2, 3], missing=1), COLOUR, "(c != pink or missing)"),
        (one_of(0, range(5)), COLOUR, "c is known"),
        (is_missing(0), COLOUR, "c is missing"),
        (Condition(0, 1.5, 3), Column("x"), "1.5 < x <= 3"),
        (Condition(0, 1.00000001, 1.00000002), Column("x"), "1.00000001 < x <= 1.00000002"),
        (Condition(0, low=86_400), Column("day", "date"), "day > 1970-01-02"),
    ],
)
def test_conditions_in_words(condition, column, text):
    assert condition_text(condition, column) == text


MISSING = st.sampled_from([0.0, 1.0])
LIMITS = st.lists(
    st.sampled_from([-np.inf, -1, 0, 0.5, np.inf]), min_size=2, max_size=2, unique=True
)
CONDITIONS = st.one_of(
    st.builds(lambda ends, missing: Condition(0, *sorted(ends), (), missing), LIMITS, MISSING),
    st.builds(one_of, st.sampled_from([1, 3]), st.sets(st.integers(0, 2)), MISSING),
    st.just(is_missing(0)),
)


@given(st.lists(st.lists(CONDITIONS, min_size=1, max_size=4), max_size=5))
def test_the_kernels_match_rows_as_the_conditions_say(premises):
    table = mixed_table()

    def meets(row, condition):
        cell = row[condition.feature]
        if np.isnan(cell):
            return condition.missing == 1
        return (
            cell in condition.values
            if condition.feature
            else condition.low < cell <= condition.high
        )

    matches = np.array(
        [[all(meets(row, c) for c in p) for p in [*premises, []]] for row in table.x]
    )
    flat = Premises.of([*map(merged, premises), ()])
    flat.check_against(table.schema)
    each = np.eye(len(flat))
    assert (flat.blend(table.x, each, ordered=False) == matches).all()
    assert (flat.blend(table.x, each, ordered=True) == each[matches.argmax(axis=1)]).all()
    for premise, expected in zip(premises, matches.T, strict=False):
        assert (Rule(premise, 0).covers(table) == expected).all()


def test_figures_count_weights():
    heavy = replace(LOAN, weights=np.where(LOAN.y == YES, 3.0, 1))
    first = ordered_rules(heavy, RULES).structure(View())["rules"][0]
    assert (first["rows"], *figures(first)) == (8, 0.5, 0.75)


@pytest.mark.parametrize("seed", range(5))
def test_rules_that_begin_alike_each_match_the_rows_that_they_would_alone(seed):
    table, rng = mixed_table(), np.random.default_rng(seed)
    by_place = [
        [Condition(0, high=0), Condition(0, high=0, missing=1), Condition(2, high=150)],
        [one_of(1, [0, 2]), one_of(1, [0, 1, 2]), one_of(3, [1])],
        [Condition(2, 120), one_of(4, [1])],
    ]
    picks = sorted(tuple(rng.integers([3, 3, 2])[: rng.integers(1, 4)]) for _ in range(40))
    rules = [Rule([by_place[at][pick] for at, pick in enumerate(own)], 0) for own in picks]
    covered = Premises.of([rule.conditions for rule in rules]).tally(table, ordered=False)
    assert covered.sum(axis=1).tolist() == [rule.covers(table).sum() for rule in rules]
