"""Laying out text for a terminal. Users' words go through here, and so cannot forge a line."""

from collections.abc import Sequence
from itertools import zip_longest

from pukeko.errors import printable


def as_lines(*lines: str) -> str:
    """Each text on exactly one line, with its line breaks and control codes escaped."""
    return "".join(f"{printable(line)}\n" for line in lines)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """A table with its first column to the left and the others to the right."""
    rows = [[*map(printable, row)] for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    lines = (
        "  ".join(
            cell.rjust(widths[place]) if place else cell.ljust(widths[0])
            for place, cell in enumerate(row)
        )
        for row in rows
    )
    return "".join(f"{line.rstrip()}\n" for line in lines)
