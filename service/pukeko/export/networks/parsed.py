"""A network as a file describes it, and the checks that make it a model."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import contains

import numpy as np

from pukeko.arrays import Floats
from pukeko.errors import InvalidInput, TooLarge, quoted, suggestion
from pukeko.export.networks.names import original_names
from pukeko.models.networks.graph import check_graph
from pukeko.models.networks.network import ROUNDING, Network
from pukeko.notices import warn
from pukeko.table import Column, Schema
from pukeko.table.prepared import MAX_CLASSES

MAX_NODES = 10_000
# Three times 0.333 passes, and three times 0.33 does not.
MAX_MISSED = 2e-3


@dataclass
class Variable:
    name: str
    values: Sequence[str]
    properties: list[str] = field(default_factory=list)


@dataclass
class Definition:
    """A node's table, whole or line by line. In `whole` the last parent changes fastest.

    by_value: `whole` gives the first value in every case, then the second, as BIF does.
    default: the line of the cases that `lines` lacks.
    """

    name: str
    parents: Sequence[str]
    whole: list[float] | None = None
    by_value: bool = False
    lines: list[tuple[list[str], list[float]]] = field(default_factory=list)
    default: list[float] | None = None


@dataclass
class NetworkFile:
    variables: list[Variable] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)
    target: str | None = None


def bad_network(detail: str) -> InvalidInput:
    return InvalidInput("bad_network", detail)


def finish(file: NetworkFile, target: str | None) -> Network:
    _check_variables(file.variables)
    variables = _with_target_last(file, target)
    numbers = {variable.name: number for number, variable in enumerate(variables)}
    definitions = _definitions_in_order(file.definitions, numbers)
    parents = tuple(tuple(numbers[name] for name in own.parents) for own in definitions)
    check_graph(list(numbers), [len(variable.values) for variable in variables], parents)
    tables = tuple(
        _table(definition, variable, [variables[parent] for parent in own])
        for definition, variable, own in zip(definitions, variables, parents, strict=True)
    )
    restored = [Variable(*_names(variable)) for variable in variables]
    _check_variables(restored)
    *features, last = (Column(own.name, "nominal", tuple(own.values)) for own in restored)
    if len(last.values) > MAX_CLASSES:
        raise TooLarge(
            "too_many_classes",
            f"The target {quoted(last.name)} has {len(last.values)} values, and the limit is "
            f"{MAX_CLASSES}. Name another node in 'target'.",
        )
    return Network(Schema(tuple(features), last), parents, tables)


def _names(variable: Variable) -> tuple[str, Sequence[str]]:
    return original_names(variable.name, variable.values, variable.properties)


def _check_variables(variables: list[Variable]) -> None:
    if len(variables) < 2:
        raise bad_network(f"A network needs two nodes or more, and the file has {len(variables)}.")
    if len(variables) > MAX_NODES:
        raise TooLarge(
            "network_too_large",
            f"The network has {len(variables):,} nodes, and the limit is {MAX_NODES:,}.",
        )
    _refuse_repeats((variable.name for variable in variables), "The network declares the node")
    for variable in variables:
        if not variable.name:
            raise bad_network("A node has no name.")
        if not variable.values or not all(variable.values):
            raise bad_network(f"The node {quoted(variable.name)} needs a name for each value.")
        _refuse_repeats(variable.values, f"The node {quoted(variable.name)} lists the value")


def _refuse_repeats(words: Iterable[str], claim: str) -> None:
    for word, count in Counter(words).most_common(1):
        if count > 1:
            raise bad_network(f"{claim} {quoted(word)} more than once.")


def _with_target_last(file: NetworkFile, target: str | None) -> list[Variable]:
    by_name = {_names(variable)[0]: variable for variable in file.variables}
    known = {variable.name: variable for variable in file.variables} | by_name
    target = file.target if target is None else target
    if target is None:
        target = next(reversed(by_name))
        warn(
            "default_target",
            f"Predictions will be of the last node, {quoted(target)}. Name another in 'target'.",
            target,
        )
    if target not in known:
        raise InvalidInput(
            "unknown_node",
            f"The network has no node {quoted(target)}. {suggestion(target, by_name)}",
        )
    return sorted(file.variables, key=lambda variable: variable is known[target])


def _definitions_in_order(
    definitions: list[Definition], numbers: dict[str, int]
) -> list[Definition]:
    _refuse_repeats((own.name for own in definitions), "The network gives the table of")
    for own in definitions:
        _refuse_repeats(own.parents, f"The node {quoted(own.name)} lists the parent")
        for name in (own.name, *own.parents):
            if name not in numbers:
                raise bad_network(
                    f"The table of {quoted(own.name)} names {quoted(name)}, which is not a node. "
                    + suggestion(name, numbers)
                )
    by_name = {own.name: own for own in definitions}
    for name in numbers:
        if name not in by_name:
            raise bad_network(f"The node {quoted(name)} has no table.")
    return [by_name[name] for name in numbers]


def _table(definition: Definition, variable: Variable, parents: list[Variable]) -> Floats:
    shape = [len(parent.values) for parent in parents]
    table = np.empty((math.prod(shape), len(variable.values)))
    given = np.zeros(len(table), dtype=np.bool_)
    subject = f"The table of {quoted(variable.name)}"

    def refusal(line: int, fault: str) -> InvalidInput:
        codes = np.unravel_index(line, shape)
        case = ", ".join(
            f"{quoted(parent.name)} is {quoted(parent.values[int(code)])}"
            for parent, code in zip(parents, codes, strict=True)
        )
        return InvalidInput("bad_table", f"{subject}{f', where {case},' if case else ''} {fault}.")

    def sized(numbers: list[float], count: int, part: str) -> Floats:
        if len(numbers) != count:
            raise InvalidInput(
                "bad_table", f"{subject} has {len(numbers)} numbers{part}, and needs {count}."
            )
        return np.array(numbers)

    if definition.default is not None:
        table[:] = sized(definition.default, table.shape[1], " in its default line")
    if definition.whole is not None:
        whole = sized(definition.whole, table.size, "")
        table[:] = whole.reshape(table.shape, order="F" if definition.by_value else "C")
        given[:] = True
    codes = [{value: code for code, value in enumerate(parent.values)} for parent in parents]
    for case, numbers in definition.lines:
        if len(case) != len(parents) or not all(map(contains, codes, case)):
            raise InvalidInput(
                "bad_table",
                f"{subject} has a line for {quoted(', '.join(case))}, which is not one value of "
                "each of its parents in turn.",
            )
        line = 0
        for own, word in zip(codes, case, strict=True):
            line = line * len(own) + own[word]
        if given[line]:
            raise refusal(line, "is given twice")
        table[line] = sized(numbers, table.shape[1], f" for {quoted(', '.join(case))}")
        given[line] = True

    if definition.default is None and not given.all():
        raise refusal(int(given.argmin()), "has no probabilities")
    if (wrong := ~((table >= 0) & (table <= 1))).any():
        line = int(wrong.any(axis=1).argmax())
        raise refusal(line, f"holds {table[wrong][0]}, which is not between 0 and 1")
    sums = table.sum(axis=1, keepdims=True)
    if (wrong := np.abs(sums - 1) > MAX_MISSED).any():
        raise refusal(int(wrong.argmax()), f"sums to {sums[wrong][0]:.6g}. It must sum to 1")
    return np.where(np.abs(sums - 1) > ROUNDING / 2, table / sums, table)
