import json
from dataclasses import replace

import numpy as np
import pytest

from bench.reasons import numeric_table
from pukeko.errors import InvalidInput
from pukeko.evaluation.training import training_facts, without_rows
from pukeko.evaluation.views.effect import effect_at_typical_row, effect_over_rows
from pukeko.table import Column, Schema, Table
from pukeko.table.samples import business_table, mixed_table
from tests.data import fit


def curve(effect):
    return np.array([(point.value, point.effect) for point in effect.points]).T


def test_a_linear_models_effect_is_its_line_through_the_mean():
    table = numeric_table(300, 5, "regression")
    model = fit(replace(table, y=3 * table.x[:, 0] - table.x[:, 1]), "linear_regression")
    found = effect_over_rows(model, "x0", None, table.x)
    values, effects = curve(found)
    assert effects == pytest.approx(3 * (values - table.x[:, 0].mean()), abs=1e-6)
    nearest = np.abs(table.x[:, :1] - values).argmin(axis=1)
    assert [point.rows for point in found.points] == np.bincount(nearest).tolist()


def test_each_category_that_rows_have_is_given_to_every_row_in_turn():
    table = mixed_table()
    model = fit(table, "naive_bayes")
    found = effect_over_rows(model, "colour", "class 2", table.x)
    assert [point.value for point in found.points] == ["red", "green", "blue", None]
    assert sum(point.rows for point in found.points) == found.averaged_rows == len(table)
    for code, point in zip([0, 1, 2, np.nan], found.points, strict=True):
        x = np.where(np.arange(6) == 1, code, table.x)
        assert found.baseline + point.effect == pytest.approx(model.predict(x)[:, 2].mean())


def test_with_no_class_named_it_follows_the_one_that_moves_most():
    table = mixed_table()
    model = fit(table, "logistic")
    spans = {
        label: np.ptp([p.effect for p in effect_over_rows(model, "length", label, table.x).points])
        for label in table.schema.classes
    }
    assert effect_over_rows(model, "length", None, table.x).label == max(spans, key=spans.get)


def test_weekends_do_not_turn_the_trend_of_a_date_into_a_zigzag():
    days = np.arange(19_000.0, 19_600)
    schema, y = Schema((Column("day", "date"),), Column("y")), days / 100 + 5 * (days % 7 < 2)
    table = Table(schema, days[:, np.newaxis] * 86_400, y, np.ones(600), derive=("dates",))
    found = effect_over_rows(fit(table, "linear_regression"), "day", None, table.x)
    effects = [point.effect for point in found.points]
    assert effects == sorted(effects) and np.ptp(effects) == pytest.approx(5.88, abs=0.05)


def test_a_model_with_text_has_curves_for_its_other_columns():
    table = business_table("regression")
    model = fit(table, "linear_regression")
    shops = effect_over_rows(model, "shop", None, table.x).points[:-1]
    odd, even = ([p.effect for p in shops if int(p.value[-1]) % 2 == rest] for rest in (1, 0))
    assert np.mean(odd) > np.mean(even) + 0.5
    with pytest.raises(InvalidInput, match="free text"):
        effect_over_rows(model, "note", None, table.x)


def test_an_exported_model_has_a_curve_at_round_values():
    table = mixed_table("regression")
    model = fit(table, "linear_regression")
    facts = without_rows(training_facts(table), table.schema)
    found = effect_at_typical_row(model, "length", None, facts)
    assert np.polyfit(*curve(found), 1)[0] == pytest.approx(2, abs=0.1)
    assert found.averaged_rows == 0 and {point.rows for point in found.points} == {None}
    noise = effect_at_typical_row(model, "noise", None, facts).model_dump_json()
    assert not {point["value"] for point in json.loads(noise)["points"]} & {*table.x[:, 2]}
    with pytest.raises(InvalidInput, match="'dataset'"):
        effect_at_typical_row(model, "length", None, None)
