"""Networks in and out of the files that other programs use."""

from itertools import product
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pukeko.errors import InvalidInput, TooLarge, quoted
from pukeko.export.networks import names
from pukeko.export.networks.bif import format_bif, parse_bif
from pukeko.export.networks.parsed import Definition, NetworkFile, Variable, bad_network, finish
from pukeko.export.networks.xmlbif import format_xmlbif, parse_xmlbif
from pukeko.models.model import Model
from pukeko.models.networks.graph import check_graph
from pukeko.models.networks.network import Network, network_in
from pukeko.table.labels import Label

NetworkFormat = Literal["bif", "xmlbif"]

MAX_BYTES = 16_000_000


class NodeDocument(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    values: list[Label] = Field(fail_fast=True)
    parents: list[str] = Field(default=[], fail_fast=True)
    table: list[list[float]] = Field(
        fail_fast=True,
        description="A line of probabilities for each combination of the parents' values, with "
        "the last parent changing fastest. A node with no parents has one line.",
    )


class NetworkDocument(BaseModel):
    """A network as JSON. A network's `structure` has this shape, and so can be imported."""

    model_config = ConfigDict(extra="forbid")

    nodes: list[NodeDocument] = Field(fail_fast=True)
    target: str | None = Field(default=None, description="The node that `predict` answers.")
    edges: list[tuple[str, str]] | None = Field(
        default=None, fail_fast=True, description="If given, they must agree with `parents`."
    )
    form: Literal["bayes_net"] = "bayes_net"


def read_network(data: bytes, target: str | None = None) -> Model:
    """BIF, XMLBIF or JSON. The target is by default the one that the file names, or the last."""
    if len(data) > MAX_BYTES:
        raise TooLarge(
            "network_too_large",
            f"The file has {len(data):,} bytes, and the limit for a network is {MAX_BYTES:,}.",
        )
    text = _decoded(data)
    opening = text.lstrip()[:1]
    if opening == "<":
        return finish(parse_xmlbif(data.lstrip()), target)
    return finish(_parse_json(text) if opening in ("{", "[") else parse_bif(text), target)


def check_network(model: Model) -> Network:
    """Return the model's network, or raise if it has none that a file can hold."""
    network = network_in(model)
    levels = [max(len(node.values), 2) for node in network.nodes]
    check_graph([node.name for node in network.nodes], levels, network.parents)
    return network


def write_network(model: Model, format: NetworkFormat) -> str:
    """A name that the format cannot hold is respelt, and `read_network` restores it."""
    network = check_network(model)
    is_bif = format == "bif"
    spelt = names.distinct_names(
        [node.name for node in network.nodes], names.bif_name if is_bif else names.xml_name
    )
    file = NetworkFile()
    for name, node in zip(spelt, network.nodes, strict=True):
        # Other programs refuse a node with one value, so it gets a second that never occurs.
        own = [*node.values, f"not_{node.values[0]}"] if len(node.values) == 1 else [*node.values]
        values = names.distinct_names(own, names.bif_value if is_bif else names.xml_name)
        respelt = (name, values) != (node.name, own)
        properties = [names.originals_property(node.name, own)] if respelt else []
        file.variables.append(Variable(name, values, properties))
    for number, (parents, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        shape = [len(network.nodes[node].values) for node in (*parents, number)]
        padding = [(0, int(values == 1)) for values in shape]
        padded = np.pad(table.reshape(shape), padding, mode="edge")
        padded[..., shape[-1] :] = 0
        cases = map(list, product(*(file.variables[parent].values for parent in parents)))
        lines = list(zip(cases, padded.reshape(-1, padded.shape[-1]).tolist(), strict=True))
        given = [spelt[parent] for parent in parents]
        file.definitions.append(Definition(spelt[number], given, lines=lines))
    write = format_bif if is_bif else format_xmlbif
    return write(file, names.target_property(network.schema.target.name))


def _decoded(data: bytes) -> str:
    from pukeko.io.formats.text import as_utf8

    try:
        return as_utf8(data, None)[0][:].decode()
    except InvalidInput:
        raise bad_network(
            "The file is not text. Send a pukeko export, or a network as BIF, XMLBIF or JSON."
        ) from None


def _parse_json(text: str) -> NetworkFile:
    try:
        document = NetworkDocument.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = f" at {quoted('.'.join(map(str, first['loc'])))}" if first["loc"] else ""
        raise bad_network(
            f"The JSON is not a network{place}: {first['msg']}. A network is "
            '{"nodes": [{"name", "values", "parents", "table"}]}.'
        ) from error
    file = NetworkFile(target=document.target)
    for node in document.nodes:
        if any(len(line) != len(node.values) for line in node.table):
            raise bad_network(
                f"Each line in the table of {quoted(node.name)} needs {len(node.values)} numbers, "
                "one for each value."
            )
        whole = [number for line in node.table for number in line]
        file.variables.append(Variable(node.name, node.values))
        file.definitions.append(Definition(node.name, node.parents, whole))
    edges = {(parent, node.name) for node in document.nodes for parent in node.parents}
    if document.edges is not None and (odd := edges.symmetric_difference(document.edges)):
        parent, child = min(odd)
        raise bad_network(
            f"'edges' and 'parents' disagree on the edge from {quoted(parent)} to {quoted(child)}. "
            "Make them agree, or leave 'edges' out."
        )
    return file
