"""Writing SQL that SQLite and Postgres both run, and in which users' text stays text."""
