"""A plug-in that misbehaves on request. With its folder on the path, it is installed."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import model_validator

from pukeko.learners import Learner
from pukeko.learners.rules.zero_r import ZeroR
from pukeko.models import Model


def _sign(diary):
    with Path(diary).open("a") as file:
        file.write(f"{os.getpid()}\n")


def _stall(diary):
    _sign(diary)
    time.sleep(3600)


@dataclass(frozen=True, eq=False)
class Unreadable(Model):
    """It predicts. Any other question goes into the diary, and is never answered."""

    form = "unreadable"

    diary: str

    def predict(self, x):
        return np.full((len(x), self.schema.outputs), 1 / self.schema.outputs)

    def size(self):
        return {"rules": 1}

    def _never(self, *_):
        _stall(self.diary)

    structure = text = importance = reasons_for = _never


class Unruly(Learner):
    """Acts, and then fits as zero_r does."""

    algorithm: Literal["unruly"] = "unruly"
    family = "rules"

    act: Literal["nothing", "spin", "crash", "raise", "hog", "unreadable", "uncheckable"] = (
        "nothing"
    )
    # Every fit appends its process id to this file.
    diary: str | None = None
    # A fit does not end until this file exists.
    gate: str | None = None
    seconds: float = 0
    only_below_rows: int = 10**9

    @model_validator(mode="after")
    def _checked(self):
        if self.act == "uncheckable":
            _stall(self.diary)
        return self

    def fit(self, table, rng):
        if self.act == "unreadable":
            return Unreadable(table.schema, self.diary)
        if self.diary:
            _sign(self.diary)
        while self.gate and not Path(self.gate).exists():
            time.sleep(0.02)
        time.sleep(self.seconds)
        if len(table) < self.only_below_rows:
            self._act()
        return ZeroR().fit(table, rng)

    def _act(self):
        if self.act == "spin":
            sum(range(10**14))  # Native code that holds the GIL and heeds no signal.
        if self.act == "crash":
            os.kill(os.getpid(), signal.SIGSEGV)
        if self.act == "raise":
            raise ZeroDivisionError("as asked")
        if self.act == "hog":
            hoard = np.ones(200_000_000)
            time.sleep(len(hoard))
