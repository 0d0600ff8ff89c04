"""What tasks and their failures must not give away."""

import pickle
from contextlib import closing
from operator import attrgetter

import pytest

from pukeko.errors import Unavailable, WorkFailed
from pukeko.jobs.child import _attempt
from pukeko.jobs.database_link import DatabaseLink
from pukeko.jobs.task import portable
from pukeko.settings import Settings
from pukeko.store.database import Database
from pukeko.store.migrate import migrate
from pukeko.store.tenancy import SERVICE
from tests.postgres import PASSWORD


@pytest.mark.parametrize("url", ["postgresql://me:sesame@db/x", "postgres://db/x?password=sesame"])
def test_a_task_holds_no_password_and_a_worker_without_one_says_so(url, monkeypatch):
    sealed = pickle.dumps(portable(attrgetter("store"), SERVICE, Settings(database=url)))
    assert b"sesame" not in sealed
    monkeypatch.setenv("PUKEKO_DATABASE", "sqlite:////data/pukeko.db")
    with pytest.raises(WorkFailed, match="has no PUKEKO_DATABASE"):
        pickle.loads(sealed)()


def test_a_url_without_a_password_needs_nothing_of_the_worker(postgres, monkeypatch):
    monkeypatch.delenv("PUKEKO_DATABASE", raising=False)
    url = postgres.new_database().replace(f":{PASSWORD}", "")
    with pytest.raises(WorkFailed, match="without pukeko's tables"):
        DatabaseLink.to(url).open()
    with closing(Database(url)) as database:
        migrate(database)
    database = DatabaseLink.to(url).open().database
    assert str(database.engine.url) == url
    database.close()


@pytest.mark.parametrize(
    ("cause", "outcome"),
    [("password authentication failed", WorkFailed), ("Connection refused", Unavailable)],
)
def test_a_wrong_password_fails_the_job_where_an_outage_delays_it(cause, outcome, monkeypatch):
    def refuse(_):
        raise Unavailable("database_unavailable", cause)

    monkeypatch.setattr(Database, "connect", refuse)
    with pytest.raises(outcome):
        DatabaseLink.to("postgresql://127.0.0.1/x").open()


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (ValueError("No picture:\n    at l (vega.js:7:324)"), "ValueError: No picture"),
        (OSError(2, "Gone", "/home/a b/c.py"), "FileNotFoundError: [Errno 2] Gone: …"),
        (ImportError("no x in y (/opt/y.py)"), "ImportError: no x in y …"),
        (ValueError("1/2 of 'a' is odd"), "ValueError: 1/2 of 'a' is odd"),
    ],
)
def test_a_failure_shows_no_trace_and_no_path(error, told):
    def fail():
        raise error

    assert _attempt(fail)[1].detail == told
