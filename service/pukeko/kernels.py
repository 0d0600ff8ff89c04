"""The one way in which hot loops are compiled, and the one way they reach more cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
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


class Crew:
    """Threads, within the budget, for work that comes in many short stages.

    The caller works too, and waits only for pieces that another thread has begun. No thread spins.
    So on a busy machine, a thread that is given no core holds nothing up.
    """

    def __init__(self) -> None:
        self.size = thread_budget.get()
        self._pool = ThreadPoolExecutor(max(self.size - 1, 1))

    def __enter__(self) -> "Crew":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def run(self, function: Callable[[int], object], pieces: int) -> None:
        """Call the function with each number below `pieces`, in any order."""
        waiting = iter(range(pieces))

        def work() -> None:
            for piece in waiting:
                function(piece)

        others = [self._pool.submit(work) for _ in range(min(self.size, pieces) - 1)]
        work()
        for other in others:
            if not other.cancel():
                other.result()
