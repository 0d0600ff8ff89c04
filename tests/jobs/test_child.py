import os
import time
from contextlib import closing
from functools import partial

import psutil
import pytest

from pukeko.errors import WorkFailed
from pukeko.jobs.child import Child

KEPT = []


def keep(megabytes, until_killed_in=None):
    KEPT.append(b"x" * (megabytes * 10**6))
    while os.getpid() == until_killed_in or megabytes > 300:
        time.sleep(0.01)
    return os.getpid(), psutil.Process().memory_info().rss


def test_a_task_is_not_charged_for_what_an_earlier_one_left():
    with closing(Child()) as child:
        first, held = child.run(partial(keep, 200), 10**10, lambda: False)
        limit = held + 100 * 10**6
        second, _ = child.run(partial(keep, 200, first), limit, lambda: False)
        assert second != first
        with pytest.raises(WorkFailed, match="more than the limit"):
            child.run(partial(keep, 400), limit, lambda: False)
