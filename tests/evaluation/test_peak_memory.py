import sys

import numpy as np
import pytest

from pukeko.evaluation.comparison import peak_memory
from pukeko.evaluation.comparison.peak_memory import with_peak_bytes

MB = 10**6
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells")


def in_pieces(megabytes):
    """Pieces this small come from malloc's heap, which keeps what is freed."""
    return [np.ones(MB // 80) for _ in range(10 * megabytes)]


@on_linux
def test_each_piece_of_work_has_its_own_peak_whatever_ran_before():
    for megabytes in (60, 20, 20, 0):
        count, peak = with_peak_bytes(lambda size=megabytes: len(in_pieces(size)))
        assert count == 10 * megabytes and peak == pytest.approx(megabytes * MB, abs=4 * MB)


@on_linux
def test_what_stays_loaded_does_not_count():
    loaded = []
    _, peak = with_peak_bytes(lambda: loaded.append(in_pieces(40)) or len(in_pieces(10)))
    assert peak == pytest.approx(10 * MB, abs=4 * MB)


def test_the_work_is_done_where_the_system_does_not_tell(monkeypatch, tmp_path):
    monkeypatch.setattr(peak_memory, "_CLEAR_REFS", tmp_path / "absent" / "clear_refs")
    assert with_peak_bytes(lambda: 7) == (7, None)
