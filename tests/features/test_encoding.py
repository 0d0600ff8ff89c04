import numpy as np
import pytest
from numpy.testing import assert_allclose

from pukeko.features.encoding_fit import MAX_VALUES, fit_encoding, training_matrix
from pukeko.notices import collect_notices
from pukeko.table import Column, Schema, Table
from tests.learners.clouds import numeric_table

NAN = np.nan


def towns_table(codes, towns):
    schema = Schema((Column("town", "nominal", tuple(towns)),), Column("y"))
    x = np.array(codes, dtype=np.float64).reshape(-1, 1)
    return Table(schema, x, np.zeros(len(x)), np.ones(len(x)))


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [("standard", [-(3**0.5), 3**-0.5, 0]), ("unit", [0, 1, 0.75]), ("none", [2, 6, 5])],
)
def test_a_missing_number_stands_at_the_weighted_mean(scaling, expected):
    table = numeric_table([2, 6, NAN], [0, 0, 0], weights=[1, 3, 9])
    assert_allclose(fit_encoding(table, scaling).transform(table.x)[:, 0], expected, atol=1e-12)


@pytest.mark.parametrize("unit", [1e-200, 1.7e308])
def test_the_unit_of_measure_does_not_matter(unit):
    table = numeric_table([-unit, unit], [0, 0])
    assert_allclose(fit_encoding(table).transform(table.x), [[-1], [1]])


def test_missing_is_a_value_only_where_training_rows_had_it():
    whole, gappy = towns_table([0, 0, 0, 1], "abc"), towns_table([0, 0, NAN, 1], "abc")
    asked = np.array([[1], [2], [NAN]])
    assert_allclose(fit_encoding(whole).transform(asked), [[0, 1], [0.75, 0.25], [0.75, 0.25]])
    encoding = fit_encoding(gappy)
    assert encoding.names(gappy.schema.features) == ["town = a", "town = b", "town is missing"]
    assert_allclose(encoding.transform(asked), [[0, 1, 0], [0.5, 0.25, 0.25], [0, 0, 1]])


def test_the_rarest_of_very_many_values_share_a_column():
    table = towns_table([*range(1500), 1499], map(str, range(1500)))
    with collect_notices() as notices:
        encoding = fit_encoding(table)
    assert [notice.code for notice in notices] == ["rare_values_pooled"]
    names = encoding.names(table.schema.features)
    assert len(names) == MAX_VALUES and names[-2:] == ["town = 1499", "town is rare"]
    assert_allclose(training_matrix(encoding, table).toarray(), encoding.transform(table.x))
