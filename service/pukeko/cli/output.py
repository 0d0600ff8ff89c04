"""What a command prints: results on standard output, and all else on standard error."""

import json
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pukeko.errors import Option, printable, respelt

_WITHIN_A_LINE = re.compile(r"[^\n\t]+")


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Iterable[Sequence[object]]


class Result:
    """A command's output: `json` for --json, else the `parts`. Bytes are written unchanged.

    shortfall: why the exit code is 1, though there is something to show.
    """

    def __init__(self, json: object, *parts: str | bytes | Table, shortfall: str = "") -> None:
        self.json = json
        self.parts = parts
        self.shortfall = shortfall

    def show(self, as_json: bool) -> None:
        if as_json:
            print(json.dumps(self.json, indent=2))
            return
        for number, part in enumerate(filter(None, self.parts)):
            if number:
                print()
            if isinstance(part, Table):
                _print_table(part)
            elif isinstance(part, bytes):
                sys.stdout.buffer.write(part)
            else:
                print(_escaped(part).rstrip("\n"))


def tell(message: object) -> None:
    """Print a message. Its later lines are indented, so that none passes for another message."""
    print(_escaped(str(message)).replace("\n", "\n  "), file=sys.stderr)


def warn(warning: object) -> None:
    tell(f"warning: {printable(with_flags(warning))}")


def with_flags(message: object) -> str:
    """Return an error's or a warning's text, with its options written as command-line flags."""
    return respelt(str(message), getattr(message, "options", ()), _flag)[0]


def _flag(option: Option) -> str:
    if option.name in ("cascade", "force", "since"):
        return f"--{option.name}"
    if option.name == "format" and option.value in ("pukeko", "onnx", "sql"):
        return f"--format {option.word}"
    return f"--read {option.name}={shlex.quote(option.word) if option.word else '…'}"


def _escaped(text: str) -> str:
    """Escape the control codes in text, except for its newlines and tabs."""
    return _WITHIN_A_LINE.sub(lambda found: printable(found[0]), text)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"
    return "" if value is None else printable(str(value))


def _print_table(table: Table) -> None:
    """Print one line for each row, however long, since a wrapped id cannot be copied."""
    from rich.cells import cell_len

    columns = []
    for header, *values in zip(table.headers, *table.rows, strict=True):
        cells = [_cell(value) for value in (header, *values)]
        width = max(map(cell_len, cells))
        align = str.rjust if any(isinstance(value, int | float) for value in values) else str.ljust
        # Some letters, such as Chinese ones, are two columns wide.
        columns.append([align(cell, width + len(cell) - cell_len(cell)) for cell in cells])
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())
