import ast
import re

from tests.serving import ROOT

# An escaped bracket, or one in a class, opens no group.
NOT_STRUCTURE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]])*\]")


def possessive_groups(pattern):
    """How each group opens that is repeated possessively."""
    text, opened = NOT_STRUCTURE.sub("x", pattern), []
    for bracket in re.finditer(r"\(|\)([*+?]\+)?", text):
        if bracket[0] == "(":
            opened.append(text[bracket.start() :][:3])
        elif opened and (opening := opened.pop()) and bracket[1]:
            yield opening


def strings(source):
    """Each one whole, though it is written over several lines or has values put into it."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.JoinedStr):
            yield "".join(
                own.value if isinstance(own, ast.Constant) else "x" for own in node.values
            )
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Before Python 3.11.5, any other keeps what a failed last try has read."""
    assert [*possessive_groups(r"(?:[(]|\)(?>a)++)*+(b)*")] == ["(?>", "(?:"]
    assert "(?:ax)++" in strings('("(?:a"\nf"{b})++")')
    wrong = [
        f"{path.name}: {text}"
        for path in (ROOT / "service").rglob("*.py")
        for text in strings(path.read_text(encoding="utf-8"))
        if "+" in text and set(possessive_groups(text)) - {"(?>"}
    ]
    assert wrong == []
