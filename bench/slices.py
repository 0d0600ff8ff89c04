"""How often the search for weak slices finds one that is not there, and one that is.

    python -m bench.slices [--trials N]

Each trial makes up an evaluation of 2,000 rows beside ten columns, about 150 slices in all. Where
there are groups, half of the columns and much of the loss belong to the group.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from pukeko.evaluation.held_out import HeldOut, Splits
from pukeko.evaluation.views.slices import slices
from pukeko.table import Column, Dataset

ROWS = 2000
LEVELS = (2, 3, 8, 30, 60)
# The planted segment is one value of the column with 8, so an eighth of the rows.
PLANTED = ("kind8", "0")


@dataclass(frozen=True)
class Case:
    """errors: the share of wrong rows, or None for a number with heavy-tailed errors.

    planted: that share in the bad segment, or how many times larger its errors are.
    """

    errors: float | None
    planted: float
    repeats: int = 1
    groups: int = ROWS
    weighted: bool = False


CASES = {
    "plain": Case(0.1, 0.25),
    "rare errors": Case(0.01, 0.1),
    "mostly wrong": Case(0.9, 1),
    "10 repeats": Case(0.1, 0.25, repeats=10),
    "200 groups": Case(0.1, 0.5, groups=200),
    "40 groups": Case(0.2, 0.9, groups=40),
    "weights": Case(0.1, 0.35, weighted=True),
    "heavy tails": Case(None, 2),
}


def made_up(case, is_planted, rng):
    """Return the predictions and their dataset."""
    rows = np.arange(ROWS, dtype=np.int32)
    unit = rows if case.groups == ROWS else rng.integers(case.groups, size=ROWS, dtype=np.int32)
    columns = [Column(f"kind{n}", "nominal", tuple(map(str, range(n)))) for n in LEVELS]
    columns += [Column(f"amount{n}") for n in range(len(LEVELS))]
    cells = [1.0 * rng.integers(n, size=ROWS) for n in LEVELS] + [*rng.normal(size=(5, ROWS))]
    cells[0] = 1.0 * (rng.random(ROWS) < 0.02)  # The rest of the rows can be few, too.
    cells = [own[unit] if at % 2 == 0 else own for at, own in enumerate(cells)]
    is_bad = is_planted & (cells[LEVELS.index(8)] == 0)

    # A row that is hard in one repeat is hard in the others, and so are the rows of its group.
    hardness = 0.7 * rng.normal(size=ROWS)[unit] + 0.6 * rng.normal(size=ROWS)
    hardness = hardness + 0.15**0.5 * rng.normal(size=(case.repeats, ROWS))
    if case.errors is None:
        outputs = (np.exp(hardness) * np.where(is_bad, case.planted, 1)).reshape(-1, 1)
    else:
        wrong = hardness < ndtri(np.where(is_bad, case.planted, case.errors))
        outputs = np.eye(2)[wrong.ravel().astype(int)]
    repeat = np.arange(case.repeats, dtype=np.int32)
    each = np.ones(case.repeats)
    prior = np.ones((case.repeats, outputs.shape[1]))
    held = HeldOut(
        protocol={"method": "cross_validation"},
        target="y",
        classes=() if case.errors is None else ("right", "wrong"),
        positive=None,
        splits=Splits(repeat, 0 * repeat, each / case.repeats, 0 * repeat, 0 * each, prior),
        split=np.repeat(repeat, ROWS),
        row=np.tile(rows, case.repeats),
        unit=np.tile(unit, case.repeats),
        weight=np.ones(len(outputs)),
        actual=np.zeros(len(outputs)),
        outputs=outputs,
        label=outputs.argmax(axis=1).astype(np.int32),
    )
    if case.weighted:
        held = replace(held, weight=rng.lognormal(size=ROWS)[held.row])
    return held, Dataset(tuple(columns), tuple(cells))


def finds(case, is_planted, trials):
    """Return each trial's weak slices, as (column, value)."""
    rng = np.random.default_rng(0)
    found = (slices(*made_up(case, is_planted, rng), by=None).items for _ in range(trials))
    return [[(item.column, item.value) for item in items] for items in found]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--trials", type=int, default=500)
    trials = parser.parse_args().trials
    print(f"{'':14} {'false finds':>11} {'usual':>6} {'planted':>8} {'found':>6}")
    for name, case in CASES.items():
        false = np.mean([bool(own) for own in finds(case, False, trials)])
        true = np.mean([PLANTED in own for own in finds(case, True, trials // 5)])
        figures = f"{false:11.1%} {case.errors or 1:6} {case.planted:8} {true:6.0%}"
        print(f"{name:14} {figures}", flush=True)


if __name__ == "__main__":
    main()
