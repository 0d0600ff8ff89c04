"""Invented tables of the kinds that businesses have."""

import numpy as np
import pandas as pd

from pukeko.io.frames import frame_dataset
from pukeko.table.prepared import Roles, prepare_data

WORDS = [
    "parcel",
    "came",
    "late",
    "early",
    "box",
    "fine",
    "broken",
    "thanks",
    "again",
    "very",
    "the",
    "was",
    "it",
    "and",
    "shop",
]


def sentences(rng, rows, words=WORDS, length=7, space=" "):
    return [space.join(rng.choice(words, length)) for _ in range(rows)]


def orders(rows=600, seed=0):
    """An order is `late` by a word in its note, by its shop, by the weekend, and by chance."""
    rng = np.random.default_rng(seed)
    angry, shop = rng.random(rows) < 0.3, rng.integers(50, size=rows)
    placed = pd.Series(
        pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(6e7, size=rows), "s")
    )
    notes = [
        note + " Refund!" * int(bad) for note, bad in zip(sentences(rng, rows), angry, strict=True)
    ]
    odds = 4 * angry + 2.5 * (shop % 2) + 3 * (placed.dt.day_of_week >= 5) - 3.3
    return pd.DataFrame(
        {
            "order": [f"ORD-{number:05}" for number in rng.permutation(rows) + rows * seed],
            "note": notes,
            "tags": ["|".join(rng.choice(list("ABCDEFG"), 3, replace=False)) for _ in range(rows)],
            "shop": [f"s{code}" for code in shop],
            "placed": placed,
            "amount": rng.lognormal(3, 1, rows).round(2),
            "late": np.where(odds + rng.logistic(size=rows) > 0, "yes", "no"),
        }
    )


def table_from(frame, **roles):
    return prepare_data(frame_dataset(frame), Roles(**roles)).table


def halves(table):
    return (table.take(rows) for rows in np.array_split(np.arange(len(table)), 2))
