"""The three databases that run exported SQL, behind one small interface."""

import sqlite3
from contextlib import closing, contextmanager

import duckdb
import psycopg
import pytest

from pukeko.export.formats import write_sql
from tests.export.rows import as_columns

ENGINES = ("sqlite", "postgres", "duckdb")
_TYPES = {"numeric": "double precision", "date": "timestamp"}


class Database:
    def __init__(self, engine, connection):
        self.engine, self.execute = engine, connection.execute
        self._connection = connection

    def store(self, types, columns):
        """Make the table `t`. Both arguments are by column name."""
        names = ['"' + name.replace('"', '""') + '"' for name in columns]
        described = ", ".join(map("{} {}".format, names, (types[name] for name in columns)))
        self.execute("DROP TABLE IF EXISTS t")
        self.execute(f"CREATE TABLE t (place_of_row integer, {described})")
        rows = [
            (at, *map(self._stored, row))
            for at, row in enumerate(zip(*columns.values(), strict=True))
        ]
        marks = f"({', '.join(['%s' if self.engine == 'postgres' else '?'] * (len(names) + 1))})"
        step = max(10_000 // len(names), 1)
        for part in (rows[start : start + step] for start in range(0, len(rows), step)):
            cells = [cell for row in part for cell in row]
            self.execute(f"INSERT INTO t VALUES {', '.join([marks] * len(part))}", cells)

    def store_rows(self, features, columns):
        self.store({own.name: _TYPES.get(own.type, "text") for own in features}, columns)

    def answers(self, expression):
        found = self.execute(f"SELECT place_of_row, {expression} FROM t").fetchall()
        return [answer for _, answer in sorted(found, key=lambda row: row[0])]

    def predict(self, model, label=None):
        """Return the model's answers for the table. Any portable SQL must give the same."""
        answers = self.answers(write_sql(model, self.engine, label))
        if self.engine != "duckdb":
            portable = self.answers(write_sql(model, None, label))
            is_text = label is None and model.schema.classes
            assert portable == (answers if is_text else pytest.approx(answers, 1e-11, 1e-11))
        return answers

    def predict_cells(self, model, x, label=None):
        self.store_rows(model.schema.features, as_columns(model.schema.features, x))
        return self.predict(model, label)

    def _stored(self, value):
        is_text = self.engine == "sqlite" and hasattr(value, "isoformat")
        return value.isoformat() if is_text else value


@contextmanager
def connected(engine, postgres_url):
    """postgres_url: makes an empty database, and is called only for Postgres."""
    if engine == "postgres":
        connection = psycopg.connect(postgres_url(), autocommit=True)
    elif engine == "duckdb":
        connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    else:
        connection = sqlite3.connect(":memory:")
    with closing(connection):
        yield Database(engine, connection)
