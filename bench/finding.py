"""Searching and sorting 100,000 models, on SQLite and on Postgres: python -m bench.finding

It fails if any kind of listing takes 100 ms.
"""

import random
import statistics
import sys
import time
from contextlib import ExitStack

from sqlalchemy import insert, select, text

from bench.load import pukeko
from pukeko.store import Store, tables
from tests.postgres import Postgres, find_postgres

MODELS, MOST_MS = 100_000, 100
WORDS = ["churn", "fraud", "late", "spring", "north", "trial", "weekly", "refund", "visit"]
QUERIES = [
    {},
    {"sort": "created_at"},
    {"sort": "-auc"},
    {"sort": "log_loss", "status": "succeeded"},
    {"q": "churn north"},
    {"q": "no-such-word"},
    {"q": "fraud", "algorithm": "c45", "target": "late", "sort": "-accuracy"},
    {"name": "no such name"},
    {"tag": "weekly", "sort": "-auc"},
]


def fill(database, model):
    """Copy one real model's rows, with other words and figures."""
    rng, store = random.Random(1), Store(database)
    with store.database.write() as connection:
        row = connection.execute(
            select(tables.resources).where(tables.resources.c.id == model)
        ).one()
        listing = connection.execute(
            select(tables.listings).where(tables.listings.c.resource == row.serial)
        ).one()
    for start in range(1000, 1000 + MODELS, 5000):
        resources, listings, tags = [], [], []
        for serial in range(start, start + 5000):
            name, tag, description = (
                f"{rng.choice(WORDS)} {serial}",
                rng.choice(WORDS),
                " ".join(rng.choices(WORDS, k=8)),
            )
            id, metrics = (
                f"mod_{serial:020x}",
                {name: rng.random() for name in tables.SORTED_METRICS},
            )
            resources.append(
                row._asdict()
                | {"serial": serial, "id": id, "name": name, "description": description}
            )
            listings.append(
                listing._asdict()
                | metrics
                | {"resource": serial, "words": f"{name}\n{tag}\n{description}"}
            )
            tags.append({"resource_id": id, "position": 0, "tag": tag})
        with store.database.write() as connection:
            for table, rows in (
                (tables.resources, resources),
                (tables.listings, listings),
                (tables.tags, tags),
            ):
                connection.execute(insert(table), rows)
    if not store.database.is_sqlite:  # As autovacuum would have done by then.
        with store.database.write() as connection:
            connection.execute(text("ANALYZE"))
    store.database.close()


def milliseconds(api, query):
    def once():
        started = time.perf_counter()
        api.get("/v1/models", params=query).raise_for_status()
        return 1000 * (time.perf_counter() - started)

    return statistics.median(once() for _ in range(7))


def main():
    columns = []
    with ExitStack() as cleanup:
        postgres = Postgres(find_postgres())
        cleanup.callback(postgres.remove)
        for database in (None, postgres.new_database()):
            with pukeko(database) as server:
                fill(server.database, server.api.train(server.api.upload())["id"])
                columns.append([milliseconds(server.api, query) for query in QUERIES])
    print("SQLite  Postgres  (ms for a page of 100)")
    for query, *times in zip(QUERIES, *columns, strict=True):
        print(*(f"{ms:7.0f}" for ms in times), "  ", "&".join(f"{k}={v}" for k, v in query.items()))
    return max(map(max, columns)) < MOST_MS


if __name__ == "__main__":
    sys.exit(not main())
