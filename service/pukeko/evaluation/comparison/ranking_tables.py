"""Export a ranking as CSV or Markdown, with names escaped so that they stay plain text."""

import re

from pukeko.errors import printable
from pukeko.evaluation.comparison.significance import LEVEL
from pukeko.evaluation.comparison.standings import Rank, Ranking
from pukeko.io.writers import write_csv_rows

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


def ranking_csv(ranking: Ranking) -> str:
    """Return CSV with a line per learner: its figures, then its score on each dataset."""
    scores = [f"{ranking.metric} on {dataset.name}" for dataset in ranking.datasets]
    rows = (
        [*item.model_dump().values(), *(line.scores[item.learner] for line in ranking.datasets)]
        for item in ranking.items
    )
    return b"".join(write_csv_rows([*Rank.model_fields, *scores], rows)).decode()


def ranking_markdown(ranking: Ranking) -> str:
    names = {item.learner: _escaped(item.name) for item in ranking.items}
    figures: tuple[str, ...] = ("mean", "mean_rank", "relative", "success_rank")
    figures += ("time_rank", "memory_rank", "readability_rank", "z")
    parts = [
        _table(
            ["learner", *figures, "wins/ties/losses", "beaten by"],
            [
                [
                    names[item.learner],
                    *(_number(getattr(item, figure)) for figure in figures),
                    f"{item.wins}/{item.ties}/{item.losses}",
                    "–" if item.beaten_by is None else names[item.beaten_by],
                ]
                for item in ranking.items
            ],
        ),
        f"The metric is {ranking.metric}; wins are against {names[ranking.baseline]}.\n",
        _table(
            ["dataset", *names.values()],
            [
                [_escaped(line.name), *(_number(line.scores[learner]) for learner in names)]
                for line in ranking.datasets
            ],
        ),
    ]
    if (friedman := ranking.friedman).p_value is not None:
        verdict = "The differences in rank may be chance"
        if friedman.p_value < LEVEL:
            verdict = f"The critical difference of mean ranks is {friedman.critical_difference:.3g}"
        parts.append(f"Friedman's test gives p = {friedman.p_value:.3g}. {verdict}.\n")
    return "\n".join([*parts, *(f"{_escaped(notice.message)}\n" for notice in ranking.warnings)])


def _table(header: list[str], rows: list[list[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split())))


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:.4f}"
