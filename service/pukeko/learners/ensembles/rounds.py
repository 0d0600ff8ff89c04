"""What the ensembles over any learner have in common."""

from collections.abc import Callable, Iterator
from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field

from pukeko.features.derived.fit import Style
from pukeko.kernels import map_on_threads
from pukeko.learners import AnyLearner, Learner
from pukeko.learners.trees.c45 import C45
from pukeko.models.ensembles.committee import Votes
from pukeko.notices import Notice, collect_notices, warn
from pukeko.table import Table

Result = TypeVar("Result")

# Each member in training holds its own copy of the rows.
MAX_CELLS_AT_ONCE = 50_000_000

VotesParameter = Annotated[
    Votes,
    Field(description="`soft` averages the members' probabilities; `hard` counts their labels."),
]


class Rounds(Learner):
    base: AnyLearner = Field(
        default=C45(),
        description="The learner that is fitted in each round.",
    )
    rounds: int = Field(default=10, ge=1, le=10_000, description="How many members to fit.")

    family = "ensembles"

    def feature_style(self) -> Style:
        # Nobody reads a hundred trees, so they may as well have scores.
        own = self.base.feature_style()
        return "all" if own == "readable" else own or "selected"

    def fits(self) -> int:
        return self.rounds * self.base.fits()

    def _side_by_side(
        self,
        fit_round: Callable[[np.random.Generator], Result],
        table: Table,
        rng: np.random.Generator,
    ) -> Iterator[Result]:
        """Rounds that need nothing from each other, on any idle cores, with their warnings."""

        def heard(round_rng: np.random.Generator) -> tuple[Result, list[Notice]]:
            with collect_notices() as notices:
                return fit_round(round_rng), notices

        threads = MAX_CELLS_AT_ONCE // table.x.size
        for result, notices in map_on_threads(heard, rng.spawn(self.rounds), threads):
            for notice in notices:
                warn(notice.code, notice.message, notice.column)
            yield result
