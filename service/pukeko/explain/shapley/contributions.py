"""What each column adds to a row's answer, for any model."""

from functools import partial
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Bools, Floats
from pukeko.explain.records import Scale
from pukeko.explain.shapley.games import Additive, Game, Players, Softmax, games
from pukeko.explain.shapley.problem import Problem, Solution
from pukeko.explain.shapley.solving import solve
from pukeko.models import Model
from pukeko.notices import collect_notices

LEAST_PROBABILITY = 1e-300
ROUNDING = 1e-12


class Measure(NamedTuple):
    """The number that is explained: an output, or the log-odds of one class against a `rival`."""

    scale: Scale
    output: int
    rival: int | None = None

    def of_scores(self, scores: Floats) -> Floats:
        own = scores[:, self.output]
        return own if self.rival is None else own - scores[:, self.rival]

    def of_predictions(self, outputs: Floats) -> Floats:
        is_log = self.rival is not None
        return self.of_scores(np.log(np.maximum(outputs, LEAST_PROBABILITY)) if is_log else outputs)


class Contributions(NamedTuple):
    """values: (columns,) which add up from `baseline` to `score`. error: as in `Solution`."""

    measure: Measure
    score: float
    baseline: float
    values: Floats
    error: float | None

    def strongest(self) -> list[int]:
        """Return the columns that moved the answer, by falling size."""
        sizes = np.abs(self.values)
        noise = ROUNDING * max(sizes.max(), abs(self.score) * 1e-3)
        order: list[int] = np.argsort(-sizes, kind="stable")[: (sizes > noise).sum()].tolist()
        return order


class Contributor:
    """Finds the contributions to one model's answers. Each row is worked out alone."""

    def __init__(self, model: Model) -> None:
        self._model, columns = model, len(model.schema.features)
        players = Players.of_columns(columns)
        self._games = games(model, players)
        self._by_column = partial(players.by_column, columns=columns)

    def __call__(self, row: Floats, label: int) -> Contributions:
        """label: the class answered, or 0 for a number."""
        game = self._games(row)
        measure = Measure("probability" if self._model.schema.classes else "value", label)
        if isinstance(game, Softmax) and (rival := game.rival_of(label)) is not None:
            game, measure = game.scores, Measure("log_odds", label, rival)
        game = game.simplest()
        if isinstance(game, Additive):
            terms = game.terms(label)
            terms = terms if measure.rival is None else terms - game.terms(measure.rival)
            solution = Solution(float(terms[0]), self._by_column(terms[1:]))
            return Contributions(measure, float(terms.sum()), *solution)
        # A row that is only partly known may draw warnings, which are not about the user's row.
        with collect_notices():
            problem = self._problem(game, measure, row)
            return Contributions(measure, problem.whole, *solve(problem))

    def _problem(self, game: Game, measure: Measure, row: Floats) -> Problem:
        def answers(known: Bools) -> Floats:
            return measure.of_scores(game.answers(known))

        in_play = game.in_play()
        if measure.rival is None:
            whole = self._model.predict(row[np.newaxis])[0, measure.output]
        else:
            (whole,) = answers(np.ones((1, len(in_play)), dtype=np.bool_))
        return Problem(answers, float(whole), in_play, game.cost(), self._by_column)
