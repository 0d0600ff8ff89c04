"""The Bayesian Interchange Format, version 0.15."""

import re
from collections.abc import Iterator

from pukeko.errors import InvalidInput, quoted
from pukeko.export.networks.names import named_target
from pukeko.export.networks.parsed import Definition, NetworkFile, Variable, bad_network

# The format ignores commas and bars, as it does spaces. No pattern here can backtrack.
_GAP = re.compile(r"(?>[\s,|]++|//[^\n]*+|/\*(?>[^*]++|\*(?!/))*+\*/)*+")
_WORD = re.compile(r'"([^"]*+)"|((?>[^\s,|;(){}\[\]"/]++|/(?![/*]))++)')
_PROPERTY = re.compile(r'((?>[^;"]++|"[^"]*+")*+);')


def parse_bif(text: str) -> NetworkFile:
    source, file = _Source(text), NetworkFile()
    while not source.at_end():
        keyword = source.keyword("network", "variable", "probability")
        if keyword == "network":
            source.words()
            properties = [source.property() for _ in source.block("property")]
            file.target = named_target(properties)
        elif keyword == "variable":
            file.variables.append(_variable(source))
        else:
            file.definitions.append(_definition(source))
    return file


def format_bif(file: NetworkFile, network_property: str) -> str:
    lines = ["network pukeko {", f"  property {network_property};", "}"]
    for variable in file.variables:
        lines += [
            f"variable {variable.name} {{",
            f"  type discrete [ {len(variable.values)} ] {{ {', '.join(variable.values)} }};",
            *(f"  property {text};" for text in variable.properties),
            "}",
        ]
    for definition in file.definitions:
        given = f" | {', '.join(definition.parents)}" if definition.parents else ""
        lines.append(f"probability ( {definition.name}{given} ) {{")
        for case, numbers in definition.lines:
            opening = f"({', '.join(case)})" if case else "table"
            lines.append(f"  {opening} {', '.join(map(repr, numbers))};")
        lines.append("}")
    return "\n".join(lines) + "\n"


class _Source:
    """A place in the text, always at the start of a token."""

    def __init__(self, text: str) -> None:
        self.text, self.place = text, 0
        self._move_to(0)

    def at_end(self) -> bool:
        return self.place == len(self.text)

    def skip(self, mark: str) -> bool:
        if found := self.text.startswith(mark, self.place):
            self._move_to(self.place + 1)
        return found

    def expect(self, mark: str) -> None:
        if not self.skip(mark):
            raise self.refusal(quoted(mark))

    def word(self, wanted: str) -> str:
        if not (found := _WORD.match(self.text, self.place)):
            raise self.refusal(wanted)
        self._move_to(found.end())
        return found[2] or found[1]

    def words(self) -> list[str]:
        words = []
        while found := _WORD.match(self.text, self.place):
            self._move_to(found.end())
            words.append(found[2] or found[1])
        return words

    def keyword(self, *allowed: str) -> str:
        start, wanted = self.place, " or ".join(map(quoted, allowed))
        if (word := self.word(wanted).lower()) not in allowed:
            self.place = start
            raise self.refusal(wanted)
        return word

    def block(self, *keywords: str) -> Iterator[str]:
        """The opening of each statement between braces. The caller reads the rest of it."""
        self.expect("{")
        while not self.skip("}"):
            if not self.skip(";"):
                yield "(" if "(" in keywords and self.skip("(") else self.keyword(*keywords)

    def property(self) -> str:
        if not (found := _PROPERTY.match(self.text, self.place)):
            raise self.refusal("a property that ends in ';'")
        self._move_to(found.end())
        return found[1]

    def numbers(self) -> list[float]:
        numbers = []
        while not self.skip(";"):
            start = self.place
            try:
                numbers.append(float(self.word("a number or ';'")))
            except ValueError:
                self.place = start
                raise self.refusal("a number or ';'") from None
        return numbers

    def refusal(self, wanted: str) -> InvalidInput:
        line = self.text.count("\n", 0, self.place) + 1
        rest = self.text[self.place : self.place + 30].partition("\n")[0]
        found = "the end of the file" if self.at_end() else quoted(rest)
        return bad_network(f"Line {line} of the BIF file has {found} where {wanted} belongs.")

    def _move_to(self, place: int) -> None:
        gap = _GAP.match(self.text, place)
        self.place = gap.end() if gap else place


def _variable(source: _Source) -> Variable:
    variable = Variable(source.word("a name"), [])
    for keyword in source.block("type", "property"):
        if keyword == "property":
            variable.properties.append(source.property())
            continue
        source.keyword("discrete")
        source.expect("[")
        count = source.word("the number of values")
        source.expect("]")
        source.expect("{")
        variable.values = source.words()
        source.expect("}")
        if count != str(len(variable.values)):
            raise bad_network(
                f"The node {quoted(variable.name)} declares {quoted(count)} values and lists "
                f"{len(variable.values)}."
            )
    return variable


def _definition(source: _Source) -> Definition:
    source.expect("(")
    definition = Definition(source.word("a node"), source.words(), by_value=True)
    source.expect(")")
    for keyword in source.block("(", "table", "default", "property"):
        if keyword == "(":
            case = source.words()
            source.expect(")")
            definition.lines.append((case, source.numbers()))
        elif keyword == "table" and definition.whole is None:
            definition.whole = source.numbers()
        elif keyword == "default" and definition.default is None:
            definition.default = source.numbers()
        elif keyword == "property":
            source.property()
        else:
            raise bad_network(f"The node {quoted(definition.name)} has {keyword!r} twice.")
    return definition
