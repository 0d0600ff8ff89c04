"""The one way in which hot loops are compiled, and the one way they reach more cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from threading import Condition, Thread
from typing import TypeVar, cast

import numba

from pukeko.kernel_folder import find_writable_cache

Function = TypeVar("Function", bound=Callable[..., object])
Item = TypeVar("Item")
Result = TypeVar("Result")

# The cores that one fit may use. Whoever runs jobs raises it while others stand idle.
thread_budget: ContextVar[int] = ContextVar("thread_budget", default=1)

_compile = partial(numba.njit, cache=find_writable_cache(), nogil=True, error_model="numpy")


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the result on disk.

    Never `fastmath`: it makes `isnan` answer false, and NaN is our missing value.
    """
    return cast(Function, _compile(function, _nrt=True))


def borrowing_kernel(function: Function) -> Function:
    """A kernel that makes, keeps and returns no array, and so need not count references to any.

    In a small function that is called for every node or row, counting costs as much as the work.
    """
    return cast(Function, _compile(function, _nrt=False))


def inlined_kernel(function: Function) -> Function:
    """A borrowing kernel that is written out in each caller, which makes those slower to compile.

    Passing a tuple of arrays copies seven numbers for each, which outweighs the work on a few rows.
    """
    return cast(Function, _compile(function, _nrt=False, forceinline=True))


def start_compiler() -> None:
    """Most of numba loads only when the first kernel is called, which takes half a second."""
    numba.njit(lambda: None)()


def map_on_threads(
    function: Callable[[Item], Result], items: Iterable[Item], most: int
) -> Iterator[Result]:
    """`map`, in order, on as many threads as the budget allows and no more than `most`."""
    threads = min(thread_budget.get(), most)
    if threads <= 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(function, items)


@dataclass
class _Stage:
    function: Callable[[int], object]
    unfinished: int
    error: BaseException | None = None


class Crew:
    """Threads, within the budget, for work that comes in many short stages, or in nested ones.

    The caller works too, and waits only for pieces that another thread has begun. No thread spins.
    So on a busy machine, a thread that is given no core holds nothing up.
    """

    def __init__(self, is_wanted: bool = True) -> None:
        self._pieces: list[tuple[_Stage, int]] = []
        self._changed, self._life = Condition(), _Stage(int, 1)
        others = range(thread_budget.get() - 1 if is_wanted else 0)
        self._others = [Thread(target=self._work_until, args=[self._life]) for _ in others]

    def __enter__(self) -> "Crew":
        for other in self._others:
            other.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finish(self._life)
        for other in self._others:
            other.join()

    def run(self, function: Callable[[int], object], pieces: int) -> None:
        """Call the function with each number below `pieces`, in any order. It may call `run`."""
        if not self._others or pieces < 2:
            for piece in range(pieces):
                function(piece)
            return
        stage = _Stage(function, pieces)
        with self._changed:
            self._pieces += [(stage, piece) for piece in reversed(range(pieces))]
            self._changed.notify(pieces - 1)
        self._work_until(stage)
        if stage.error:
            raise stage.error

    def _work_until(self, awaited: _Stage) -> None:
        """Do the newest pieces, of whatever stage, until one stage has ended."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._pieces or not awaited.unfinished)
                if not awaited.unfinished:
                    return
                stage, piece = self._pieces.pop()
            try:
                if not stage.error:
                    stage.function(piece)
            except BaseException as error:  # It is raised in the thread that began the stage.
                stage.error = error
            self._finish(stage)

    def _finish(self, stage: _Stage) -> None:
        with self._changed:
            stage.unfinished -= 1
            if not stage.unfinished:
                self._changed.notify_all()
