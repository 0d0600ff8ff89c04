"""A network's graph: its orderings and size limits."""

import heapq
import math
from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter

from pukeko.errors import InvalidInput, TooLarge, quoted

MAX_PARENTS = 20
MAX_PROBABILITIES = 10_000_000
# The cells of all the tables that one inference may build: 64 MB, and a fraction of a second.
MAX_CELLS = 1 << 23
MAX_CYCLE_SHOWN = 12

Parents = Sequence[Sequence[int]]


def parents_first(parents: Parents) -> list[int]:
    """Return a topological order, or raise `CycleError` (a `ValueError`) if there is none."""
    return list(TopologicalSorter(dict(enumerate(parents))).static_order())


def check_graph(names: Sequence[str], levels: Sequence[int], parents: Parents) -> None:
    """Refuse a user's graph if it has a cycle, or tables too large to hold."""
    try:
        parents_first(parents)
    except CycleError as error:
        cycle = [quoted(names[node]) for node in error.args[1]]
        shown = " → ".join(cycle[:MAX_CYCLE_SHOWN] + ["…"] * (len(cycle) > MAX_CYCLE_SHOWN))
        raise InvalidInput(
            "cyclic_network", f"The network has a cycle: {shown}. Remove one of these edges."
        ) from error
    total = 0
    for node, own in enumerate(parents):
        if len(own) > MAX_PARENTS:
            raise TooLarge(
                "network_too_large",
                f"{quoted(names[node])} has {len(own)} parents, and the limit is {MAX_PARENTS}.",
            )
        total += (cells := levels[node] * math.prod(levels[parent] for parent in own))
        if total > MAX_PROBABILITIES:
            raise TooLarge(
                "network_too_large",
                f"The table of {quoted(names[node])} has {cells:,} probabilities, which takes the "
                f"network past the limit of {MAX_PROBABILITIES:,}. Use fewer parents or values.",
            )


def with_ancestors(parents: Parents, nodes: Collection[int]) -> set[int]:
    found, waiting = set(nodes), list(nodes)
    while waiting:
        new = set(parents[waiting.pop()]) - found
        found |= new
        waiting += new
    return found


def elimination_order(
    levels: Sequence[int], families: Parents, hidden: Collection[int]
) -> tuple[list[int], int]:
    """Return a greedy, cheapest-first order to sum out `hidden`, and the cells it builds.

    Planning stops once the cells pass `MAX_CELLS`; the nodes left follow in no useful order.
    """
    neighbours: dict[int, set[int]] = {node: set() for node in hidden}
    for family in families:
        clique = {node for node in family if node in neighbours}
        for node in clique:
            neighbours[node] |= clique - {node}

    def cost(node: int) -> int:
        # A hidden node has two values or more, so a hub's product need not be worked out.
        if len(neighbours[node]) > MAX_CELLS.bit_length():
            return MAX_CELLS + len(neighbours[node])
        return levels[node] * math.prod(levels[other] for other in neighbours[node])

    heap = sorted((cost(node), node) for node in neighbours)
    order, cells = [], 0
    while heap:
        own_cost, node = heapq.heappop(heap)
        if node not in neighbours or own_cost != cost(node):
            continue
        order.append(node)
        cells += own_cost
        clique = neighbours.pop(node)
        for other in clique:
            neighbours[other].remove(node)
            if cells <= MAX_CELLS:
                neighbours[other] |= clique - {other}
            heapq.heappush(heap, (cost(other), other))
    return order, cells
