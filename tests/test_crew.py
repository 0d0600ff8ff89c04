from contextvars import copy_context
from threading import Barrier, active_count

import pytest

from pukeko.kernels import Crew, thread_budget


def crew_of(threads):
    context = copy_context()
    context.run(thread_budget.set, threads)
    return context.run(Crew)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_nested_stages_do_each_piece_once(threads):
    done, before = [], active_count()
    with crew_of(threads) as crew:

        def visit(path):
            done.append(path)
            crew.run(lambda piece: visit((*path, piece)), 3 * (len(path) < 4))

        visit(())
    assert len(done) == len(set(done)) == 1 + 3 + 9 + 27 + 81
    assert active_count() <= before


def test_pieces_run_side_by_side():
    meeting, places = Barrier(3, timeout=60), []
    with crew_of(3) as crew:
        crew.run(lambda _: places.append(meeting.wait()), 3)
    assert sorted(places) == [0, 1, 2]


def test_an_error_on_any_thread_reaches_the_caller():
    with crew_of(3) as crew, pytest.raises(ZeroDivisionError):
        crew.run(lambda _: crew.run(lambda piece: 1 / (piece - 5), 9), 4)
