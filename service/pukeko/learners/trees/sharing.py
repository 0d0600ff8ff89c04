"""Sharing the work on one large tree among threads, a subtree to each."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from pukeko.kernels import Crew

Item = TypeVar("Item")
Result = TypeVar("Result")

# Below this, a tree is grown and pruned before a second thread could be of help.
MIN_ROWS_TO_SHARE = 30_000
# A subtree is one piece if it has at most one in so many of the rows, or lies so deep. These also
# bound the recursion of a thread, which takes up other pieces while it waits.
PIECES, MAX_LEVELS = 16, 12


class Sharing(NamedTuple):
    """Which nodes are large follows from the rows alone, so threads change nothing in the tree.

    few_rows: a node with no more is left whole to one thread. levels: how many more may be shared.
    """

    crew: Crew
    few_rows: int
    levels: int

    @classmethod
    @contextmanager
    def over(cls, rows: int) -> Iterator["Sharing"]:
        is_shared = rows >= MIN_ROWS_TO_SHARE
        with Crew(is_shared) as crew:
            yield cls(crew, rows // PIECES, MAX_LEVELS * is_shared)

    def is_large(self, rows: int) -> bool:
        return self.levels > 0 and rows > self.few_rows

    def map(
        self, function: Callable[[Item, "Sharing"], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Call the function on each of a node's children, with the sharing for their level."""
        below, results = self._replace(levels=self.levels - 1), {}

        def work(piece: int) -> None:
            results[piece] = function(items[piece], below)

        self.crew.run(work, len(items))
        return [results[piece] for piece in range(len(items))]
