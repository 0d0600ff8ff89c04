"""The features that are derived from dates, many categories and text."""

import pickle
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline

from pukeko.features.derived import terms
from pukeko.features.derived.categories import Choice, Key, fit_category_scores
from pukeko.features.derived.dates import date_part
from pukeko.features.derived.fit import derive_features
from pukeko.features.derived.target import Target, association
from pukeko.io.columns.categories import type_of_words
from pukeko.io.encoder import Encoder
from pukeko.models import View
from pukeko.table.cells.tokens import tokens
from tests.data import fit
from tests.features.tables import WORDS, halves, orders, sentences, table_from


def derived(table, style="all"):
    step, made = derive_features(table, style, np.random.default_rng(0))
    return step, pd.DataFrame(made.x, columns=[column.name for column in made.schema.features])


def auc(model, table):
    return roc_auc_score(table.y, model.predict(table.x)[:, 1])


def test_calendar_parts_are_those_of_pandas():
    seconds = np.random.default_rng(0).uniform(-6e9, 9e9, 2000)
    theirs = pd.Series(pd.to_datetime(np.floor(seconds), unit="s")).dt
    for part, expected in {
        "weekday": theirs.day_of_week,
        "month": theirs.month - 1,
        "day": theirs.day,
        "day_of_year": theirs.day_of_year,
        "hour": theirs.hour,
        "time_of_day": theirs.hour + theirs.minute / 60 + theirs.second / 3600,
    }.items():
        assert_allclose(date_part(seconds, part), expected)
        assert np.isnan(date_part(np.array([np.nan, 1e300]), part)).all()


def test_a_tree_reads_in_the_users_words():
    text = fit(table_from(orders(1500)), "c45").text(View())
    assert 'note has "refund"' in text and 'note lacks "refund"' in text
    assert "weekday(placed) = Saturday" in text


def test_a_rule_finds_the_gap_between_two_dates():
    rng = np.random.default_rng(0)
    sent, wait = rng.integers(19_000, 20_000, 300), rng.integers(20, size=300)
    days = {"sent": sent, "paid": sent + wait}
    frame = pd.DataFrame({name: pd.to_datetime(own, unit="D") for name, own in days.items()})
    table = table_from(frame.assign(slow=np.where(wait > 14, "yes", "no")))
    assert "days(sent to paid) > 14" in fit(table, "ripper").text(View())


def test_c45_is_unchanged_by_many_categories():
    frame = orders()[["shop", "amount", "late"]]
    with_, without = (fit(table_from(frame, **own), "c45") for own in ({}, {"derive": ()}))
    assert with_.text(View()) == without.text(View()) and "shop = s1" in with_.text(View())


@pytest.mark.parametrize(
    ("kinds", "absent"),
    [(("categories", "text"), "(placed)"), (("dates", "text"), "(shop)"), (("dates",), "note")],
)
def test_each_kind_can_be_turned_off(kinds, absent):
    assert absent in " ".join(derived(table_from(orders()))[1])
    assert absent not in " ".join(derived(table_from(orders(), derive=kinds))[1])


def test_target_statistics_by_hand():
    frame = pd.DataFrame({"shop": list("aaabbc"), "y": [1.0, 2, 3, 10, 20, 0]})
    table = table_from(frame, task="regression")
    splits = [(np.array([1, 2, 4, 5], np.int32), np.array([0, 3], np.int32))]
    choice = Choice((Key(0),), smoothing=2.0, has_effects=True, has_count=True)
    deriver, cells = fit_category_scores(table.x, Target.of(table), splits, choice)
    effects, counts = deriver.compute(table.x[[0, 3, 5]]).T
    assert_allclose(effects * frame.y.std(ddof=0), [18 / 5 - 6, 42 / 4 - 6, 12 / 3 - 6])
    assert_allclose(np.expm1(counts), [3, 2, 1])
    # The fold's training rows average 6.25, and rows that no fold tests get nothing.
    assert_allclose(cells[[0, 3], 0] * frame.y.std(ddof=0), [17.5 / 4 - 6.25, 32.5 / 3 - 6.25])
    assert np.isnan(cells[[1, 2, 4, 5]]).all()


def test_a_new_category_is_not_taken_for_a_blank():
    frame = orders()[["shop", "late"]]
    frame.loc[:99, ["shop", "late"]] = None, "yes"
    model = fit(table_from(frame), "logistic")
    x = Encoder(model.schema.features).encode_records([{"shop": None}, {"shop": "new"}]).x
    blank, new = model.predict(x)[:, 1]
    assert blank > 0.85 and 0.3 < new < 0.7


def test_the_test_of_association_holds_its_level_and_finds_the_smoothing():
    rng = np.random.default_rng(0)
    groups, weights = rng.integers(300, size=3000).astype(np.int32), rng.uniform(0.5, 1.5, 3000)
    z = [association(groups, rng.normal(size=(3000, 1)), weights).z for _ in range(200)]
    assert abs(np.mean(z)) < 0.25 and 0.8 < np.std(z) < 1.2
    y = rng.normal(scale=0.5, size=(300, 1))[groups] + rng.normal(size=(3000, 1))
    assert association(groups, y - y.mean(), weights).smoothing == pytest.approx(4, rel=0.25)


def test_a_pair_that_matters_only_together_is_found():
    rng = np.random.default_rng(0)
    shop, plan = rng.integers(80, size=3000), rng.integers(4, size=3000)
    likes = rng.permuted(np.tile([0, 0, 1, 1], (80, 1)), axis=1)
    frame = pd.DataFrame({"shop": [f"s{n}" for n in shop], "plan": np.array(list("abcd"))[plan]})
    train, test = halves(table_from(frame.assign(y=likes[shop, plan])))
    assert auc(fit(train, "logistic"), test) > 0.97


def test_postcodes_count_as_categories_and_amounts_do_not():
    rng = np.random.default_rng(0)
    code, age = rng.integers(200, size=4000), rng.integers(18, 90, 4000)
    odds = 2 * rng.normal(size=200)[code] + 3 * (age > 60) + rng.logistic(size=4000)
    names = derived(table_from(pd.DataFrame({"area": code, "age": age, "y": odds > 1})))[1].columns
    assert "score(area) for true" in names and "score(age) for true" not in names


@pytest.mark.parametrize("seed", range(3))
def test_no_training_row_sees_its_own_target(seed):
    frame = orders(1000, seed)
    frame["late"] = np.random.default_rng(seed).permutation(frame.late)
    table = table_from(frame)
    step, cells = derived(table)
    at = cells.columns.get_loc("score(note) for yes")
    assert roc_auc_score(table.y, cells.iloc[:, at]) == pytest.approx(0.5, abs=0.08)
    assert roc_auc_score(table.y, step.transform(table.x)[:, at]) > 0.7


def test_no_row_sees_the_targets_of_its_own_group():
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(150), 6)
    notes = [f"{note} signed client{n}x" for note, n in zip(sentences(rng, 900), who, strict=True)]
    frame = pd.DataFrame({"who": who, "note": notes, "y": rng.integers(2, size=150)[who]})
    alone, grouped = (
        roc_auc_score(frame.y, derived(table_from(frame, **roles))[1]["score(note) for 1"])
        for roles in ({"ignore": ("who",)}, {"group": "who"})
    )
    assert alone > 0.9 and grouped < 0.62


def test_no_row_sees_a_later_target():
    table = table_from(orders().sort_values("placed"), time="placed", ignore=("amount", "tags"))
    changed = replace(table, y=np.append(table.y[:500], table.y[500:][::-1]))
    before, after = (derived(own)[1]["score(note) for yes"] for own in (table, changed))
    assert before.notna().sum() > 450
    assert_array_equal(before, after)


@pytest.mark.parametrize(
    ("words", "telling", "space"),
    [
        ("la le colis est arrivé très vite mais été", "REMBOURSÉ", " "),
        ("заказ пришёл быстро очень хорошо спасибо", "Возврат", " "),
        ("सामान जल्दी आया बहुत अच्छा धन्यवाद", "वापसी", " "),
        ("包裹 很快 到了 谢谢 非常 商店 盒子", "退款", ""),
        ("พัสดุ มาถึง เร็ว ขอบคุณ มาก ร้าน", "คืนเงิน", ""),
    ],
)
@pytest.mark.parametrize("algorithm", ["c45", "logistic"])
def test_any_language(words, telling, space, algorithm):
    rng = np.random.default_rng(0)
    y, parts = rng.integers(2, size=300), sentences(rng, 600, words.split(), 4, space)
    notes = [space.join([parts[n], telling * y[n], parts[-n]]) for n in range(300)]
    train, test = halves(table_from(pd.DataFrame({"note": notes, "y": y})))
    assert auc(fit(train, algorithm), test) > 0.99


def test_runs_of_characters_reach_a_word_that_was_never_seen():
    model = fit(table_from(orders()[["note", "late"]]), "naive_bayes")
    rows = [{"note": "the parcel was refundable"}, {"note": "the parcel was xylophonic"}]
    like, unlike = model.predict(Encoder(model.schema.features).encode_records(rows).x)[:, 1]
    assert like > unlike + 0.03


@pytest.mark.parametrize("classes", [2, 6])
def test_text_is_learnt_as_well_as_by_scikit_learn(classes):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghijklmnop"), 5)) for _ in range(600)]
    topics = rng.dirichlet(np.full(600, 3.0), classes)
    y = rng.integers(classes, size=2400)
    notes = [" ".join(rng.choice(words, 20, p=topics[label])) for label in y]
    train, test = halves(table_from(pd.DataFrame({"note": notes, "y": y})))
    ours = fit(train, "logistic").predict(test.x)
    theirs = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2), LogisticRegression(C=3)
    ).fit(notes[:1200], y[:1200])
    assert log_loss(test.y, ours) < log_loss(test.y, theirs.predict_proba(notes[1200:]))


def test_terms_are_counted_as_by_hand_and_their_hashes_stay():
    found = terms.terms_of(["To be, to BE"], run_span=0)
    # to, (start) to, be, to be, be to.
    assert found.counts.tolist() == [2, 1, 2, 2, 1]
    assert found.buckets.tolist() == [352872, 243398, 714504, 905997, 56280]
    assert len(terms.terms_of(["ab"], run_span=99).buckets) == 2 + len([" ab", " ab ", "ab "])
    assert tokens("ＣＡＦÉ’s\u200d ½!") == ["café", "s", "1", "2", "!"]


def test_long_texts_give_runs_only_from_their_starts(monkeypatch):
    monkeypatch.setattr(terms, "CHARACTERS_FOR_RUNS", 10_000)
    found = terms.training_terms(sentences(np.random.default_rng(0), 100, length=300))
    assert 0 < (found.buckets >= terms.WORD_BUCKETS).sum() <= 30_000


def test_rows_keep_their_texts_wherever_they_go():
    table = table_from(orders())
    model = fit(table, "logistic")
    rows = np.array([7, 3, 3, 500])
    expected = model.predict(table.x)[rows]
    for x in (
        table.x[rows],
        table.x.take(rows, axis=0).copy(),
        pickle.loads(pickle.dumps(table.x[rows])),
    ):
        assert_allclose(model.predict(x), expected)


def test_a_number_is_learnt_from_all_three():
    frame = orders(1200).drop(columns="late")
    parts = [
        frame.note.str.contains("Refund"),
        frame.shop.str[-1].astype(int) % 2,
        frame.placed.dt.day_of_week >= 5,
    ]
    train, test = halves(table_from(frame.assign(cost=100.5 + 10 * sum(p * 1 for p in parts))))
    for algorithm in ("linear_regression", "gradient_boosting", "random_forest"):
        errors = fit(train, algorithm).predict(test.x)[:, 0] - test.y
        assert errors.var() < 0.12 * test.y.var(), algorithm


def test_categories_stay_where_some_class_would_have_no_score():
    codes = np.random.default_rng(0).integers(240, size=4000)
    frame = pd.DataFrame({"item": [f"i{n}" for n in codes], "aisle": [f"a{n // 2}" for n in codes]})
    train, test = halves(table_from(frame))
    assert np.mean(fit(train, "naive_bayes").predict(test.x).argmax(axis=1) == test.y) > 0.98


@pytest.mark.parametrize(
    ("pattern", "kind"),
    [
        ("{word}.{n}@example.com", None),
        ("CUST-EU-{n}", None),
        ("Order {n}", None),
        ("Mr {word} Smith{n}", "text"),
        ("https://example.com/shop/{word}/{n}", "text"),
        ("{word}|toys|{n}", "text"),
        ("包裹很快到了{n}", "text"),
    ],
)
def test_unique_values_are_ids_or_text(pattern, kind):
    values = [pattern.format(word=WORDS[n % 9], n=n) for n in range(100)]
    table = table_from(pd.DataFrame({"x": values, "size": np.arange(100) % 7, "y": [0, 1] * 50}))
    assert {own.name: own.type for own in table.schema.features}.get("x") == kind


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([", ".join(own) for own in combinations(WORDS[:6], 2)], "text"),
        ([str(list(own)) for own in combinations(WORDS[:6], 3)], "text"),
        ([f"{town}, {state}" for town in WORDS[:8] for state in ("TX", "CA", "NY")], "nominal"),
        ([f"[{n}, {n + 10}]" for n in range(0, 150, 10)], "nominal"),
        (["Neither agree nor disagree with it", "I agree with all of it"], "nominal"),
    ],
)
def test_lists_are_text_and_places_are_not(values, kind):
    assert type_of_words(values, rows=1000) == kind


def test_what_training_never_met_stays_within_its_range():
    frame = orders(2000)
    common = frame.shop.isin(["s1", "s3", "s5"])
    table = table_from(pd.concat([frame, frame[common].assign(amount=1.0)], ignore_index=True))
    step, cells = derived(table)
    rows = [{"shop": "new", "note": "x"}, {"shop": "s1", "note": None}]
    x = step.transform(Encoder(table.schema.features).encode_records(rows).x)
    new = pd.DataFrame(x, columns=cells.columns)
    for name in ("log_count(shop)", "log_length(note)"):
        assert new[name][0] == cells[name].min() > 1
    assert np.isnan(new["log_length(note)"][1])


def test_a_phrase_is_the_shortest_that_says_it():
    rng = np.random.default_rng(0)
    endings = np.array(["a box", "a refund", "sci fi", "not fine", "fine", "not late"])
    picked = rng.integers(6, size=600)
    notes = [
        f"{start} {end}"
        for start, end in zip(sentences(rng, 600, WORDS[:2], 8), endings[picked], strict=True)
    ]
    names = " ".join(
        derived(
            table_from(pd.DataFrame({"n": notes, "y": np.isin(picked, [1, 2, 3])})), "readable"
        )[1]
    )
    assert all(f'"{kept}"' in names for kept in ("refund", "sci fi", "not fine"))
    assert not any(f'"{echo}"' in names for echo in ("a refund", "sci", "fi"))
