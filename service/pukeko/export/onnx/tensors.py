"""ONNX operators as expressions, written much as numpy's are. Nothing here needs the library."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

ML_OPERATORS = ("LabelEncoder", "TreeEnsemble")
# A batch's working tensors have about this many cells each.
BATCH_CELLS = 1 << 20
MAX_BATCH_ROWS = 4096

_loop_numbers = count()


@dataclass(frozen=True, eq=False)
class Node:
    """An operator, or one of "Input", "Constant" and "Parameter" (of a loop's body).

    loops: those on whose parameters it depends. It runs in the innermost, which is the latest.
    """

    operator: str
    inputs: tuple[Tensor | None, ...]
    attributes: dict[str, Any]
    loops: frozenset[int] = frozenset()
    outputs: int = 1


@dataclass(frozen=True, eq=False)
class Body:
    number: int
    parameters: Sequence[Tensor]
    results: Sequence[Tensor]


@dataclass(frozen=True, eq=False)
class Tensor:
    """One output of a node. A number or an array that is combined with it takes its type."""

    node: Node
    dtype: np.dtype[Any]
    output: int = 0

    __array_ufunc__ = None

    def __add__(self, other: Operand) -> Tensor:
        return apply("Sum" if _is_nearly(other, 0) else "Add", self, self.like(other))

    def __sub__(self, other: Operand) -> Tensor:
        return self + -other if _is_nearly(other, 0) else apply("Sub", self, self.like(other))

    def __rsub__(self, other: Operand) -> Tensor:
        return self.like(other) - self

    def __mul__(self, other: Operand) -> Tensor:
        if _is_nearly(other, 1):
            return self * 0.5 * (other * 2)
        return apply("Mul", self, self.like(other))

    def __truediv__(self, other: Operand) -> Tensor:
        """Whole numbers give a whole number, rounded towards 0."""
        if _is_nearly(other, 1):
            return self * 0.5 / (other * 0.5)
        return apply("Div", self, self.like(other))

    def __rtruediv__(self, other: Operand) -> Tensor:
        return self.like(other) / self

    def __mod__(self, other: Operand) -> Tensor:
        return apply("Mod", self, self.like(other))

    def __matmul__(self, other: Operand) -> Tensor:
        # ONNX Runtime would fold a factor beside a MatMul into it, in single precision.
        return apply("Einsum", self, self.like(other), equation="ij,jk->ik")

    def __neg__(self) -> Tensor:
        return apply("Neg", self)

    def __lt__(self, other: Operand) -> Tensor:  # type: ignore[misc]
        return apply("Less", self, self.like(other), dtype=bool)

    def __le__(self, other: Operand) -> Tensor:  # type: ignore[misc]
        return apply("LessOrEqual", self, self.like(other), dtype=bool)

    def __gt__(self, other: Operand) -> Tensor:  # type: ignore[misc]
        return self.like(other) < self

    def __ge__(self, other: Operand) -> Tensor:  # type: ignore[misc]
        return self.like(other) <= self

    def __and__(self, other: Operand) -> Tensor:
        return apply("And", self, self.like(other))

    def __or__(self, other: Operand) -> Tensor:
        return apply("Or", self, self.like(other))

    def __invert__(self) -> Tensor:
        return apply("Not", self)

    def like(self, value: Operand) -> Tensor:
        return value if isinstance(value, Tensor) else constant(value, self.dtype)

    def equals(self, other: Operand) -> Tensor:
        return apply("Equal", self, self.like(other), dtype=bool)

    def is_nan(self) -> Tensor:
        return apply("IsNaN", self, dtype=bool)

    def astype(self, dtype: DTypeLike) -> Tensor:
        return apply("Cast", self, dtype=dtype, to=np.dtype(dtype))

    def at_least(self, low: Operand) -> Tensor:
        return apply("Max", self, self.like(low))

    def at_most(self, high: Operand) -> Tensor:
        return apply("Min", self, self.like(high))

    def clip(self, low: float, high: float) -> Tensor:
        return self.at_least(low).at_most(high)

    def exp(self) -> Tensor:
        return apply("Exp", self)

    def log(self) -> Tensor:
        return apply("Log", self)

    def square(self) -> Tensor:
        return self * self

    def take(self, places: Operand, axis: int = 0) -> Tensor:
        return apply("Gather", self, _whole(places), axis=axis)

    def pick(self, places: Tensor) -> Tensor:
        """As `take` where both are vectors, and quicker."""
        return apply("GatherElements", self, places)

    def compress(self, kept: Tensor) -> Tensor:
        return apply("Compress", self, kept, axis=0)

    def slice(self, start: Operand, stop: Operand) -> Tensor:
        """Along the first axis."""
        return apply("Slice", self, _whole(start).reshape(1), _whole(stop).reshape(1))

    def reshape(self, *shape: int) -> Tensor:
        return apply("Reshape", self, _whole(np.array(shape)))

    def unsqueeze(self, *axes: int) -> Tensor:
        return apply("Unsqueeze", self, _whole(np.array(axes)))

    def expand(self, *shape: Tensor | int) -> Tensor:
        return apply("Expand", self, concat(_whole(size).reshape(1) for size in shape))

    def length(self) -> Tensor:
        return apply("Shape", self, dtype=np.int64).take(0)

    def sum(self, axis: int = -1, keep: bool = False) -> Tensor:
        return self.reduce("Sum", axis, keep)

    def max(self, axis: int = -1, keep: bool = False) -> Tensor:
        return self.reduce("Max", axis, keep)

    def min(self, axis: int = -1, keep: bool = False) -> Tensor:
        return self.reduce("Min", axis, keep)

    def reduce(self, kind: str, axis: int = -1, keep: bool = False) -> Tensor:
        return apply(f"Reduce{kind}", self, _whole(np.array([axis])), keepdims=int(keep))

    def argmax(self) -> Tensor:
        """Along the second axis. The first wins a tie."""
        return apply("ArgMax", self, dtype=np.int64, axis=1, keepdims=0)


Operand = Tensor | NDArray[Any] | float


def apply(
    operator: str, *inputs: Tensor | None, dtype: DTypeLike | None = None, **attributes: Any
) -> Tensor:
    """Return an operator's first output, which by default has its first input's type."""
    given = [tensor for tensor in inputs if tensor is not None]
    outputs = 2 if operator in ("TopK", "StringSplit") else 1
    node = Node(operator, inputs, attributes, _loops_of(given), outputs)
    return Tensor(node, given[0].dtype if dtype is None else np.dtype(dtype))


def constant(value: Any, dtype: DTypeLike | None = None) -> Tensor:
    array = np.asarray(value, dtype=dtype)
    return Tensor(Node("Constant", (), {"value": array}), array.dtype)


def graph_input(name: str, dtype: DTypeLike) -> Tensor:
    return Tensor(Node("Input", (), {"name": name}), np.dtype(dtype))


def where(condition: Tensor, chosen: Operand, otherwise: Operand) -> Tensor:
    typed = next((t for t in (chosen, otherwise) if isinstance(t, Tensor)), constant(0.0))
    return apply("Where", condition, typed.like(chosen), typed.like(otherwise), dtype=typed.dtype)


def concat(tensors: Iterable[Tensor], axis: int = 0) -> Tensor:
    first, *others = tensors
    return apply("Concat", first, *others, axis=axis) if others else first


def side_by_side(vectors: Iterable[Tensor]) -> Tensor:
    return concat((vector.unsqueeze(1) for vector in vectors), axis=1)


def arange(stop: Tensor) -> Tensor:
    return apply("Range", stop.like(0), stop, stop.like(1))


def looked_up(keys: Tensor, table: NDArray[Any], numbers: NDArray[Any], default: int) -> Tensor:
    """Return the one of `numbers` that stands beside each key in `table`."""
    return apply(
        "LabelEncoder",
        keys,
        dtype=np.int64,
        keys_tensor=table,
        values_tensor=numbers.astype(np.int64),
        default_tensor=np.array([default], dtype=np.int64),
    )


def one_hot(codes: Tensor, classes: int) -> Tensor:
    return codes.unsqueeze(1).equals(np.arange(classes)).astype(float)


def normalized(amounts: Tensor) -> Tensor:
    return amounts / amounts.sum(1, keep=True)


def softmax(scores: Tensor) -> Tensor:
    return normalized((scores - scores.max(1, keep=True)).exp())


def log_sum_exp(logs: Tensor, axis: int) -> Tensor:
    largest = logs.max(axis, keep=True).at_least(-1e300)
    return ((logs - largest).exp().sum(axis, keep=True).log() + largest).sum(axis)


def log_sigmoid(x: Tensor) -> Tensor:
    return x.at_most(0) - ((-apply("Abs", x)).exp() + 1).log()


def repeat_while(
    goes_on: Callable[..., Tensor], step: Callable[..., Sequence[Tensor]], *state: Tensor
) -> list[Tensor]:
    """Replace some tensors by `step` of them for as long as `goes_on` of them is true."""
    number, parameters = _parameters(*(tensor.dtype for tensor in state))
    after = step(*parameters[2:])
    node = _loop(Body(number, parameters, [goes_on(*after), *after]), None, goes_on(*state), *state)
    return [Tensor(node, tensor.dtype, output) for output, tensor in enumerate(state)]


def in_batches(
    x: Tensor, function: Callable[[Tensor], Tensor], width: int, cells_per_row: int
) -> Tensor:
    """Return `function(x)`, (rows, width), in bounded memory. It is never given zero rows."""
    size = min(max(BATCH_CELLS // max(cells_per_row, width), 1), MAX_BATCH_ROWS)
    number, (batch, goes_on) = _parameters()
    rows = x.length()
    answers = function(x.slice(batch * size, batch * size + size))
    # A loop stacks only tensors of one shape.
    filler = answers.like(0).expand(size - answers.length(), width)
    whole = concat([answers, filler]).reshape(size, width)
    trips = (rows + (size - 1)) / size
    node = _loop(Body(number, [batch, goes_on], [goes_on, whole]), trips, constant(True))
    return Tensor(node, answers.dtype).reshape(-1, width).slice(0, rows)


def in_order(tensors: Iterable[Tensor]) -> Iterator[Node]:
    """Yield the nodes behind some tensors, each after all that it needs."""
    seen: set[Node] = set()
    waiting = [(tensor.node, False) for tensor in tensors]
    while waiting:
        node, is_ready = waiting.pop()
        if is_ready:
            yield node
        elif node not in seen:
            seen.add(node)
            body = node.attributes.get("body")
            needed = (*node.inputs, *((*body.parameters, *body.results) if body else ()))
            waiting.append((node, True))
            waiting += [(tensor.node, False) for tensor in reversed(needed) if tensor is not None]


def _is_nearly(value: Operand, neutral: int) -> bool:
    """ONNX Runtime drops an operation with a lone number that is 0 or 1 in single precision."""
    if isinstance(value, Tensor) or np.size(value) != 1:
        return False
    return bool(0 < abs(np.ravel(value)[0] - neutral) < (1e-6 if neutral else 1e-37))


def _whole(value: Operand) -> Tensor:
    return value if isinstance(value, Tensor) else constant(value, np.int64)


def _loops_of(tensors: Iterable[Tensor | None]) -> frozenset[int]:
    return frozenset().union(*(tensor.node.loops for tensor in tensors if tensor is not None))


def _parameters(*state: np.dtype[Any]) -> tuple[int, list[Tensor]]:
    """Return a new loop's number, and its count of trips, its condition and its state."""
    number = next(_loop_numbers)
    types = (np.dtype(np.int64), np.dtype(bool), *state)
    return number, [Tensor(Node("Parameter", (), {}, frozenset([number])), own) for own in types]


def _loop(body: Body, *inputs: Tensor | None) -> Node:
    loops = _loops_of([*inputs, *body.results]) - {body.number}
    return Node("Loop", inputs, {"body": body}, loops, len(body.results) - 1)
