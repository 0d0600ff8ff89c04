import re

from tests.serving import ROOT

# An escaped bracket, or one in a class, opens no group.
NOT_STRUCTURE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]])*\]")


def possessive_groups(line):
    """How each group opens that is repeated possessively."""
    text, opened = NOT_STRUCTURE.sub("x", line), []
    for bracket in re.finditer(r"\(|\)([*+?]\+)?", text):
        if bracket[0] == "(":
            opened.append(text[bracket.start() :][:3])
        elif opened and (opening := opened.pop()) and bracket[1]:
            yield opening


def test_a_group_that_is_repeated_possessively_is_atomic():
    """Before Python 3.11.5, any other keeps what a failed last try has read."""
    assert [*possessive_groups(r"(?:[(]|\)(?>a)++)*+(b)*")] == ["(?>", "(?:"]
    wrong = [
        f"{path.name}: {line}"
        for path in (ROOT / "service").rglob("*.py")
        for line in path.read_text(encoding="utf-8").splitlines()
        if "+" in line and set(possessive_groups(line)) - {"(?>"}
    ]
    assert wrong == []
