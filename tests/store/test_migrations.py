from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from pukeko.errors import Conflict, InvalidInput
from pukeko.store import Store
from pukeko.store.database import Database
from pukeko.store.migrate import migrate, upgrade
from pukeko.store.tables import metadata
from tests.serving import ROOT


def test_the_migrations_make_the_tables_that_the_code_declares(store):
    with store.database.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_each_script_is_named_after_its_revision():
    scripts = list(ScriptDirectory(str(ROOT / "migrations")).walk_revisions())[::-1]
    names = [Path(script.path).name for script in scripts]
    assert names == sorted(names)
    assert [name.partition("_")[0] for name in names] == [script.revision for script in scripts]


def test_keys_from_before_projects_see_no_new_one_unless_they_are_admins(new_database):
    store = Store(new_database())
    with store.database.write() as connection:
        upgrade(connection, "0001")
        for scope in ("read", "admin"):
            connection.exec_driver_sql(
                "INSERT INTO keys (id, scope, secret_hash, created_at) "
                f"VALUES ('{scope}', '{scope}', '{scope}', '2026-01-01 00:00:00')"
            )
    migrate(store.database)
    assert {key.scope: key.project for key in store.keys.all()} == {
        "read": "default",
        "admin": None,
    }
    store.database.close()


def test_replicas_may_start_together(new_database):
    url = new_database()
    start = "from pukeko.store import Store, migrate; migrate.migrate(Store(url).database)"
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        list(pool.map(exec, [start] * 3, [{"url": url}] * 3))
    assert Store(url).queue.counts() == {}


def test_a_newer_releases_database_is_refused(store):
    with store.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Conflict, match="newer release"):
        migrate(store.database)


@pytest.mark.parametrize("revisions", [[], ["3f2a9c"], ["0001"], ["3f2a9c", "77b0e1"]])
def test_another_applications_alembic_version_is_left_alone(new_database, revisions):
    with closing(Database(new_database())) as database:
        with database.write() as connection:
            connection.exec_driver_sql("CREATE TABLE alembic_version (version_num text)")
            for revision in revisions:
                connection.exec_driver_sql(f"INSERT INTO alembic_version VALUES ('{revision}')")
        with pytest.raises(Conflict, match=r"Another application.*'alembic_version'"):
            migrate(database)


def test_another_applications_tables_matter_only_if_they_have_our_names(new_database):
    with closing(Database(new_database())) as database:
        with database.write() as connection:
            connection.exec_driver_sql("CREATE TABLE jobs (title text)")
        with pytest.raises(Conflict, match=r"Another application.*'jobs'"):
            migrate(database)
        with database.write() as connection:
            connection.exec_driver_sql("ALTER TABLE jobs RENAME TO vacancies")
        migrate(database)


@pytest.mark.parametrize("url", ["pukeko.db", "sqlite://", "mysql://localhost/pukeko"])
def test_an_unusable_url_is_refused_with_examples(url):
    with pytest.raises(InvalidInput, match=r"sqlite:///pukeko\.db"):
        Store(url)
