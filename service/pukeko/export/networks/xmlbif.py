"""XMLBIF, version 0.3."""

from typing import NoReturn
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, indent, tostring
from xml.parsers import expat

from pukeko.errors import quoted
from pukeko.export.networks.names import named_target
from pukeko.export.networks.parsed import Definition, NetworkFile, Variable, bad_network


def parse_xmlbif(data: bytes) -> NetworkFile:
    networks = list(_parse_xml(data).iter("NETWORK"))
    if len(networks) != 1:
        raise bad_network(f"An XMLBIF file has one NETWORK element, and this has {len(networks)}.")
    (network,) = networks
    return NetworkFile(
        [_variable(element) for element in network.findall("VARIABLE")],
        [
            _definition(element)
            for element in network
            if element.tag in ("DEFINITION", "PROBABILITY")
        ],
        named_target(_texts(network, "PROPERTY")),
    )


def format_xmlbif(file: NetworkFile, network_property: str) -> str:
    root = Element("BIF", VERSION="0.3")
    network = SubElement(root, "NETWORK")
    _add(network, NAME=["pukeko"], PROPERTY=[network_property])
    for variable in file.variables:
        element = SubElement(network, "VARIABLE", TYPE="nature")
        _add(
            element, NAME=[variable.name], OUTCOME=[*variable.values], PROPERTY=variable.properties
        )
    for definition in file.definitions:
        table = " ".join(repr(number) for _, line in definition.lines for number in line)
        element = SubElement(network, "DEFINITION")
        _add(element, FOR=[definition.name], GIVEN=[*definition.parents], TABLE=[table])
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _parse_xml(data: bytes) -> Element:
    """Many files carry the format's DTD, so one is allowed, but it can add nothing to the text."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.specified_attributes = parser.buffer_text = True
    parser.StartElementHandler = lambda tag, attributes: builder.start(tag.upper(), attributes)
    parser.EndElementHandler = lambda tag: builder.end(tag.upper())
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = _refuse_entity
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise bad_network(f"The file is not well-formed XML: {error}.") from error
    return builder.close()


def _refuse_entity(name: str, *_: object) -> NoReturn:
    raise bad_network(f"The file uses the XML entity {quoted(name)}. Write its text out instead.")


def _variable(element: Element) -> Variable:
    name = _only_text(element, "NAME")
    if (kind := element.get("TYPE", "nature").lower()) != "nature":
        raise bad_network(
            f"The node {quoted(name)} is of type {quoted(kind)}. Only 'nature' nodes can be read."
        )
    values = _texts(element, "OUTCOME") or _texts(element, "VALUE")
    return Variable(name, values, _texts(element, "PROPERTY"))


def _definition(element: Element) -> Definition:
    name, numbers = _only_text(element, "FOR"), []
    for word in _only_text(element, "TABLE").split():
        try:
            numbers.append(float(word))
        except ValueError:
            raise bad_network(
                f"The table of {quoted(name)} holds {quoted(word)}, which is not a number."
            ) from None
    # Version 0.2 has PROBABILITY for DEFINITION, and orders a table as BIF does.
    return Definition(name, _texts(element, "GIVEN"), numbers, element.tag == "PROBABILITY")


def _texts(element: Element, tag: str) -> list[str]:
    return [(child.text or "").strip() for child in element.findall(tag)]


def _only_text(element: Element, tag: str) -> str:
    if len(texts := _texts(element, tag)) != 1:
        raise bad_network(f"Each {element.tag} needs one {tag}, and one of them has {len(texts)}.")
    return texts[0]


def _add(element: Element, **children: list[str]) -> None:
    for tag, texts in children.items():
        for text in texts:
            SubElement(element, tag).text = text
