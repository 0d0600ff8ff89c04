"""Writing SQL that SQLite and Postgres both run, and in which users' text stays text."""

from pukeko.export.sql.models import as_sql

__all__ = ["as_sql"]
