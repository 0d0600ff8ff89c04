"""Expressions as the bytes of an ONNX file. Only this module imports the library."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from pukeko.export.onnx.tensors import ML_OPERATORS, Body, Node, Tensor, in_order

OPSETS = {"": 21, "ai.onnx.ml": 5}
IR_VERSION = 10
_OUTERMOST = -1

Shape = Sequence[str | int] | None


def serialized(
    inputs: Sequence[Tensor], outputs: Mapping[str, tuple[Tensor, Shape]], about: dict[str, str]
) -> bytes:
    """outputs: by name. about: the file's metadata."""
    model = helper.make_model(
        helper.make_graph([], "pukeko", [], []),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name="pukeko",
    )
    helper.set_model_props(model, about)
    graph, writer = model.graph, _Writer(model.graph, inputs)
    for node in in_order(tensor for tensor, _ in outputs.values()):
        writer.add(node)
    graph.node.extend(writer.nodes[_OUTERMOST])
    graph.input.extend(_described(writer.name(tensor), tensor, ["rows"]) for tensor in inputs)
    for name, (tensor, shape) in outputs.items():
        graph.node.append(helper.make_node("Identity", [writer.name(tensor)], [name]))
        graph.output.append(_described(name, tensor, shape))
    data: bytes = model.SerializeToString()
    return data


class _Writer:
    """nodes: by the loop that they run in."""

    def __init__(self, graph: onnx.GraphProto, inputs: Sequence[Tensor]) -> None:
        self.nodes: defaultdict[int, list[onnx.NodeProto]] = defaultdict(list)
        self._graph = graph
        self._names = {tensor.node: [tensor.node.attributes["name"]] for tensor in inputs}
        self._taken = {name for (name,) in self._names.values()}
        self._constants: dict[object, str] = {}

    def name(self, tensor: Tensor | None) -> str:
        return "" if tensor is None else str(self._names[tensor.node][tensor.output])

    def add(self, node: Node) -> None:
        if node.operator == "Constant":
            self._names[node] = [self._constant(node.attributes["value"])]
        elif node.operator != "Input":
            self._names[node] = [self._new_name() for _ in range(node.outputs)]
            if node.operator != "Parameter":
                self.nodes[max(node.loops, default=_OUTERMOST)].append(self._operator(node))

    def _operator(self, node: Node) -> onnx.NodeProto:
        domain = "ai.onnx.ml" if node.operator in ML_OPERATORS else None
        inputs = [*map(self.name, node.inputs)]
        made = helper.make_node(node.operator, inputs, self._names[node], domain=domain)
        for name, value in node.attributes.items():
            if isinstance(value, np.ndarray) and _is_list(node.operator, name):
                made.attribute.add(name=name, type=onnx.AttributeProto.INTS, ints=value.tolist())
            else:
                made.attribute.append(helper.make_attribute(name, self._attribute(value)))
        return made

    def _attribute(self, value: Any) -> Any:
        if isinstance(value, Body):
            return self._body(value)
        if isinstance(value, np.dtype):
            return helper.np_dtype_to_tensor_dtype(value)
        return numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value

    def _body(self, body: Body) -> onnx.GraphProto:
        nodes, inputs, outputs = self.nodes.pop(body.number, []), [], []
        for place, tensor in enumerate(body.parameters):
            inputs.append(_described(self.name(tensor), tensor, [] if place < 2 else None))
        for tensor in body.results:
            outputs.append(_described(self._new_name(), tensor, None))
            nodes.append(helper.make_node("Identity", [self.name(tensor)], [outputs[-1].name]))
        return helper.make_graph(nodes, self._new_name(), inputs, outputs)

    def _constant(self, array: np.ndarray[Any, Any]) -> str:
        is_small = array.size <= 8 and array.dtype != object
        key = (array.dtype, array.shape, array.tobytes()) if is_small else id(array)
        if key not in self._constants:
            self._constants[key] = self._new_name()
            self._graph.initializer.append(numpy_helper.from_array(array, self._constants[key]))
        return self._constants[key]

    def _new_name(self) -> str:
        name = f"t{len(self._taken)}"
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def _is_list(operator: str, attribute: str) -> bool:
    schema = onnx.defs.get_schema(operator, "ai.onnx.ml" if operator in ML_OPERATORS else "")
    return bool(schema.attributes[attribute].type == onnx.defs.OpSchema.AttrType.INTS)


def _described(name: str, tensor: Tensor, shape: Shape) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(tensor.dtype), shape)
