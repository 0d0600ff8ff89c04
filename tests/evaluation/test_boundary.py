import numpy as np
import pytest

from pukeko.errors import InvalidInput
from pukeko.evaluation.training import training_facts, without_rows
from pukeko.evaluation.views.boundary import boundary
from pukeko.table.prepared import prepare_data
from tests.data import fit
from tests.evaluation.made import dataset

NOISE, A, B = np.random.default_rng(0).normal(size=(3, 201))
TABLE = prepare_data(dataset(noise=NOISE, a=A, b=B, shop=["x", "y", "y"] * 67, y=A + B > 0)).table
FACTS = training_facts(TABLE)


def test_the_regions_are_the_models_answers_over_its_weightiest_features():
    model = fit(TABLE, "c45")
    view = boundary(model, FACTS)
    assert {view.x.name, view.y.name} == {"a", "b"}
    assert view.held_at == {"noise": np.median(NOISE), "shop": "y"}
    view = boundary(model, FACTS, "b", "a")
    row = np.array([[np.median(NOISE), view.y.values[60], view.x.values[5], 1]])
    assert view.labels[60][5] == model.choose(model.predict(row))[0]
    assert (view.labels[0][0], view.labels[99][99]) == (0, 1)


def test_an_svms_margin_lies_where_its_output_is_one():
    model = fit(TABLE, "svm", kernel="linear")
    view = boundary(model, FACTS, "a", "b")
    rows = np.array([[np.median(NOISE), x, y, 1] for x, y, _, _ in view.margin])
    assert model.margin(rows) == pytest.approx(1, abs=0.01) and len(rows) > 100
    assert len(view.support_vectors) == len(model.support_vectors)


def test_without_the_rows_it_is_drawn_over_round_numbers_near_theirs():
    view = boundary(fit(TABLE, "c45"), without_rows(FACTS, TABLE.schema), "a", "b")
    assert view.points == [] and (view.labels[0][0], view.labels[99][99]) == (0, 1)
    assert A.min() - 1 < view.x.values[0] < A.min() and A.max() < view.x.values[-1] < A.max() + 1
    assert view.held_at == {"noise": round(np.median(NOISE), 1), "shop": "y"}


@pytest.mark.parametrize("axes", [("a", "a"), ("a", "shop")])
def test_axes_must_be_two_numbers(axes):
    with pytest.raises(InvalidInput, match="Choose from 'noise', 'a', 'b'"):
        boundary(fit(TABLE, "c45"), FACTS, *axes)
