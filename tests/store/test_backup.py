import subprocess
import sys

import pytest

from pukeko.errors import Conflict, InvalidInput, Unavailable
from pukeko.store import Store, tables
from pukeko.store.backup import back_up, restore
from pukeko.store.events import Events
from pukeko.store.keys import Grant
from pukeko.store.log import NewBatch, Outcomes
from pukeko.store.migrate import migrate
from pukeko.store.records import Content, NewResource
from tests.serving import answer
from tests.store.drafts import count, make, point, submit


def every_row(store):
    with store.database.connect() as connection:
        return {
            name: connection.execute(table.select().order_by(*table.primary_key)).all()
            for name, table in tables.metadata.tables.items()
        }


def test_a_restored_database_has_every_row_and_takes_new_ones(store, new_database, tmp_path):
    dataset = make(store, data=b"\0rows", name="鳥", tags=["b", "a"])
    model = make(store, "model", parts=[NewResource("evaluation", Content({"auc": 0.1 + 0.2}))])
    alias, now = point(store, model, log=True), tables.now()
    batch = store.log.append(NewBatch(alias.serial, 1, None, 1, 9, now, now, b"\0a", b"b", b"c"))
    store.log.set_outcomes(batch, lambda _: Outcomes(1, b"\0yes"), 1)
    with store.database.write() as connection:
        Events(store.database, are_wanted=True).record(
            connection, "default", "job.ended", {"job": "1"}
        )
    store.keys.add("a secret", Grant("read"))
    submit(store, [dataset.id])
    back_up(store.database, tmp_path / "what? 100%.db")
    restored = Store(new_database())
    migrate(restored.database)
    restore(tmp_path / "what? 100%.db", restored.database)
    assert all(every_row(store).values())
    assert every_row(restored) == every_row(store)
    submit(restored)
    assert restored.queue.counts() == {"queued": 2}


def test_a_restore_keeps_the_keys_that_the_database_had(store, tmp_path):
    back_up(store.database, tmp_path / "keyless.db")
    key = store.keys.add("a secret", Grant("admin"))
    restore(tmp_path / "keyless.db", store.database)
    assert store.keys.all() == [key]


def test_a_key_can_replace_the_last_of_its_name(store):
    for secret in ("first", "second", "first", "second"):
        store.keys.add(secret, Grant("admin", "from the environment"), replaces=True)
    assert [key.revoked_at is None for key in store.keys.all()] == [True, False]


def test_nothing_is_overwritten(store, tmp_path):
    back_up(store.database, tmp_path / "empty.db")
    make(store)
    with pytest.raises(Conflict, match="exists"):
        back_up(store.database, tmp_path / "empty.db")
    with pytest.raises(Conflict, match="holds work"):
        restore(tmp_path / "empty.db", store.database)
    assert count(store, tables.resources) == 1


def test_what_is_no_backup_is_refused_and_changes_nothing(store, tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database at all. " * 20)
    (tmp_path / "blank").touch()
    with pytest.raises(Unavailable, match="not a database"):
        restore(tmp_path / "notes.txt", store.database)
    with pytest.raises(InvalidInput, match="no pukeko database"):
        restore(tmp_path / "blank", store.database)
    assert submit(store).status == "queued"


def test_a_running_service_moves_from_sqlite_to_postgres(
    shared_server, tree, postgres, serve, tmp_path
):
    file, target = tmp_path / "backup.db", postgres.new_database()
    for command, database in (("backup", shared_server.database), ("restore", target)):
        arguments = [command, file, "--database", database]
        subprocess.run([sys.executable, "-m", "pukeko", *arguments], check=True)
    old, new = shared_server.api, serve(target, workers=0).api
    for route in (f"/v1/models/{tree['id']}", f"/v1/evaluations/{tree['evaluation']}/roc"):
        assert answer(new.get(route)) == answer(old.get(route))
    assert new.predict(tree, [{"income": 9000}]) == old.predict(tree, [{"income": 9000}])
