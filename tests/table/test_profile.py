import numpy as np
import orjson
import pytest

from pukeko.table import lazy
from pukeko.table.dataset import Dataset
from pukeko.table.profile import ColumnProfile, profile
from pukeko.table.schema import Column


def mixed():
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(30, 50)) * 10.0 ** rng.integers(-3, 4, size=(30, 1))
    cells[::3] = rng.integers(0, 3, size=(10, 50))
    cells[rng.random(cells.shape) < 0.03] = np.nan
    cells[27], cells[28, 1:], cells[29] = np.arange(50), np.nan, np.nan
    columns = [
        Column("kind", "nominal", ("a", "b", "c")),
        Column("day", "date"),
        Column("first"),
        Column("remark", "text", ("a", "b", "c")),
        *(Column(f"x{at}") for at in range(4, 30)),
    ]
    return Dataset(tuple(columns), tuple(cells))


@pytest.mark.parametrize("cells_at_once", [1, 200, 10_000])
def test_each_column_of_a_block_gets_its_own_figures(cells_at_once, monkeypatch):
    monkeypatch.setattr(lazy, "GROUP_ROWS", cells_at_once)
    dataset = mixed()
    for found, cells in zip(profile(dataset)[4:28], dataset.cells[4:28], strict=True):
        known, histogram = cells[~np.isnan(cells)], found["histogram"]
        assert found["missing"] == 50 - len(known)
        assert (found["min"], found["max"]) == (known.min(), known.max())
        assert (found["mean"], found["sd"]) == pytest.approx((known.mean(), known.std(ddof=1)))
        edges = [0, 1, 2, 3] if set(known) == {0, 1, 2} else np.histogram_bin_edges(known, "sqrt")
        assert histogram["edges"] == pytest.approx(edges)
        assert histogram["counts"] == np.histogram(known, histogram["edges"])[0].tolist()


def test_profiles_are_written_just_as_their_model_would_write_them():
    written = orjson.loads(orjson.dumps(profile(mixed())))
    assert [ColumnProfile(**own).model_dump(mode="json") for own in written] == written
    assert set().union(*written) == set(ColumnProfile.model_fields)
