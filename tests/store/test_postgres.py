"""Postgres as people find it: set up for something else, read-only, silent, or behind a pooler."""

import os
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from pukeko.errors import Conflict, InvalidInput, Unavailable
from pukeko.store import Store, tables
from pukeko.store.backup import back_up, restore
from pukeko.store.migrate import upgrade
from pukeko.store.records import Content, Idempotency, NewResource
from tests.postgres import PgBouncer, execute, find_pgbouncer, free_port
from tests.serving import PATIENCE, eventually
from tests.store.drafts import MINUTE, answers, count, make, submit

WAITING_FOR_THE_LOCK = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"


@pytest.fixture(scope="module")
def pgbouncer(postgres):
    program = find_pgbouncer()
    if program is None:
        assert not os.environ.get("CI"), "CI needs PgBouncer, and it is not installed"
        pytest.skip("PgBouncer is not installed")
    pooler = PgBouncer(program, postgres)
    eventually(pooler.listens)
    yield pooler
    pooler.remove()


@pytest.fixture
def threads():
    pool = ThreadPoolExecutor(8)
    yield pool
    pool.shutdown(wait=False)


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg2", "postgresql+asyncpg"])
def test_a_url_may_name_any_driver(postgres, open_store, scheme):
    assert make(open_store(postgres.new_database().replace("postgresql", scheme, 1))).id


def test_an_unknown_option_in_the_url_is_named(postgres, open_store):
    with pytest.raises(InvalidInput, match="pgbouncer"):
        open_store(f"{postgres.new_database()}?pgbouncer=true")


def test_an_sql_ascii_database_keeps_any_text(postgres, open_store):
    store = open_store(postgres.new_database("SQL_ASCII"))
    draft = NewResource("dataset", Content({"鳥": "é"}), name="pūkeko", tags=["鳥"])
    store.resources.create([draft])
    found = store.resources.get("dataset", draft.id)
    assert (found.name, found.tags, found.fields) == ("pūkeko", ["鳥"], {"鳥": "é"})


def test_a_latin1_database_is_refused_if_new_and_goes_on_if_in_use(postgres, open_store):
    url = postgres.new_database("LATIN1")
    with pytest.raises(Conflict, match=r"LATIN1.*UTF8"):
        open_store(url)
    with Store(url).database.write() as connection:
        upgrade(connection, "0001")
    store = open_store(url)
    (made,) = store.resources.create([NewResource("dataset", Content({"鳥": 1}), name="café")])
    assert (made.name, made.fields) == ("café", {"鳥": 1})
    with pytest.raises(InvalidInput, match="encoding lacks"):
        make(store, name="鳥")


@pytest.mark.parametrize("revoked", ["CREATE", "ALL"])
def test_a_missing_grant_is_named_and_the_advice_works(postgres, open_store, revoked):
    url, user = postgres.new_database(), f"without_{revoked.lower()}"
    execute(url, f"CREATE USER {user}; REVOKE {revoked} ON SCHEMA public FROM PUBLIC")
    theirs = url.replace("pukeko:", f"{user}:")
    with pytest.raises(Unavailable, match="GRANT USAGE, CREATE ON SCHEMA public"):
        open_store(theirs)
    execute(url, f"GRANT USAGE, CREATE ON SCHEMA public TO {user}")
    assert make(open_store(theirs)).id


def test_a_schema_of_its_own_keeps_it_apart_from_another_application(postgres, open_store):
    url = postgres.new_database()
    execute(url, "CREATE TABLE alembic_version AS SELECT '3f2a9c' AS version_num")
    execute(url, "CREATE USER tenant; CREATE SCHEMA AUTHORIZATION tenant")
    execute(url, "ALTER USER tenant SET search_path = tenant")
    assert make(open_store(url.replace("pukeko:", "tenant:"))).id
    assert execute(url, "SELECT version_num FROM public.alembic_version") == "3f2a9c"


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_a_writer_sees_what_was_committed_while_it_waited(postgres, open_store, threads, level):
    url = postgres.new_database()
    postgres.set_default(url, f"default_transaction_isolation = '{level}'")
    store, once = open_store(url), Idempotency("key", "request")
    with store.database.write():
        twins = [threads.submit(submit, store, idempotency=once) for _ in range(2)]
        eventually(lambda: execute(url, WAITING_FOR_THE_LOCK) == 2)
    assert twins[0].result().id == twins[1].result().id


def test_a_read_only_database_is_read_and_is_written_as_soon_as_it_can_be(postgres, open_store):
    url = postgres.new_database()
    dataset = make(open_store(url), data=b"rows")
    postgres.set_default(url, "default_transaction_read_only = on")
    store = open_store(url)
    for refused in (store.database.ping, lambda: make(store), lambda: store.blobs.stage(b"more")):
        with pytest.raises(Unavailable, match="read-only"):
            refused()
    assert store.blobs.read(dataset.id, "rows") == b"rows"
    postgres.set_default(url, "default_transaction_read_only = off")
    assert make(store, data=b"more").id and answers(store)


def test_of_several_hosts_only_one_that_takes_writes_is_used(postgres, open_store):
    url = postgres.new_database()
    hosts = f"host=127.0.0.1:{free_port()}&host=127.0.0.1:{postgres.port}"
    either = f"postgresql://pukeko@/{url.rpartition('/')[2]}?{hosts}"
    assert make(open_store(either)).id
    postgres.set_default(url, "default_transaction_read_only = on")
    with pytest.raises(Unavailable):
        open_store(either)


@pytest.mark.parametrize("pooled", [False, True], ids=["direct", "pgbouncer"])
def test_calls_to_a_silent_database_end_and_work_when_it_is_back(
    postgres, open_store, threads, request, monkeypatch, pooled
):
    monkeypatch.setattr("pukeko.store.silence.PING_SECONDS", 0.2)
    url = postgres.new_database()
    through = request.getfixturevalue("pgbouncer").before(url) if pooled else url
    store = open_store(f"{through}?connect_timeout=2")
    with postgres.frozen():
        for call in [threads.submit(make, store) for _ in range(4)]:
            assert isinstance(call.exception(PATIENCE), Unavailable)
        # The next is refused without a try, so it holds no thread.
        with monkeypatch.context() as patch, pytest.raises(Unavailable, match="does not answer"):
            patch.delattr(store.database.engine, "pool")
            store.queue.counts()
    eventually(lambda: answers(store))
    assert make(store).id and count(store, tables.resources) == 1


def test_a_wait_for_the_write_lock_is_not_taken_for_silence(postgres, open_store, threads):
    url = postgres.new_database()
    holder, waiter = open_store(url), open_store(f"{url}?connect_timeout=1")
    with holder.database.write() as connection:
        call = threads.submit(make, waiter)
        eventually(lambda: execute(url, WAITING_FOR_THE_LOCK))
        connection.exec_driver_sql("SELECT pg_sleep(1.5)")
    assert call.result().id


def test_a_long_answer_that_keeps_coming_is_not_taken_for_silence(postgres, open_store):
    database = open_store(f"{postgres.new_database()}?connect_timeout=1").database
    slowly = "SELECT repeat('x', 20000), pg_sleep(0.25) FROM generate_series(1, 6)"
    with database.connect() as connection:
        assert len(connection.exec_driver_sql(slowly).all()) == 6
    with pytest.raises(Unavailable, match="does not answer"), database.connect() as connection:
        connection.exec_driver_sql("SELECT pg_sleep(5)")


def test_many_callers_share_pgbouncers_sessions(postgres, pgbouncer, open_store, threads, tmp_path):
    store = open_store(pgbouncer.before(postgres.new_database()))

    def work(number):
        dataset = make(store, data=b"%d" % number)
        submit(store, [dataset.id])
        return int(store.blobs.read(dataset.id, "rows")), store.leases.claim(MINUTE).job_id

    numbers, claimed = zip(*threads.map(work, range(40)), strict=True)
    assert numbers == tuple(range(40)) and len(set(claimed)) == 40
    back_up(store.database, tmp_path / "backup.db")
    restored = open_store(pgbouncer.before(postgres.new_database()))
    restore(tmp_path / "backup.db", restored.database)
    assert restored.queue.counts() == {"running": 40}


def test_nothing_is_left_in_pgbouncers_sessions(postgres, pgbouncer, open_store):
    url = pgbouncer.before(postgres.new_database())
    store = open_store(url)
    for _ in range(10):
        make(store, data=b"rows")
    left = """
        SELECT current_setting('lock_timeout'), (SELECT count(*) FROM pg_prepared_statements),
            current_setting('idle_in_transaction_session_timeout')
    """
    with psycopg.connect(url) as one, psycopg.connect(url) as other:
        assert one.execute(left).fetchone() == other.execute(left).fetchone() == ("0", 0, "0")
