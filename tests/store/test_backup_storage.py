"""Backups on read-only storage, and backups that are killed."""

import shutil
import signal
import subprocess
import sys

import pytest

from pukeko.store import Store, tables
from pukeko.store.backup import back_up, restore
from pukeko.store.migrate import migrate
from tests.store.drafts import count, make
from tests.unprivileged import make_read_only, run_unprivileged

KILLED_AFTER_COPYING = """
import os, sys, pathlib
from pukeko.store import Store, backup
copy = backup._copy
backup._copy = lambda old, new: (copy(old, new), os.kill(os.getpid(), 9))
backup.back_up(Store(sys.argv[1]).database, pathlib.Path(sys.argv[2]))
"""


@pytest.fixture
def source(tmp_path):
    store = Store(f"sqlite:///{tmp_path}/source.db")
    migrate(store.database)
    make(store)
    (tmp_path / "shelf").mkdir()
    yield store
    store.database.close()


@pytest.mark.parametrize("was_served", [False, True])
def test_a_backup_is_restored_from_a_read_only_folder(source, tmp_path, was_served):
    file, target = tmp_path / "shelf" / "source.db", f"sqlite:///{tmp_path}/target.db"
    if was_served:  # Its rows are still in the log beside it.
        for part in tmp_path.glob("source.db*"):
            shutil.copy(part, file.parent)
    else:
        back_up(source.database, file)
    make_read_only(file.parent)
    run_unprivileged(sys.executable, "-m", "pukeko", "restore", file, "--database", target)
    assert count(Store(target), tables.resources) == 1


def test_nothing_but_whole_backups_stays_in_the_folder(source, tmp_path):
    file = tmp_path / "shelf" / "monday.db"
    command = [sys.executable, "-c", KILLED_AFTER_COPYING, f"sqlite:///{tmp_path}/source.db", file]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert not file.exists() and any(file.parent.iterdir())
    back_up(source.database, file)
    restore(file, Store(f"sqlite:///{tmp_path}/target.db").database)
    assert list(file.parent.iterdir()) == [file]
