"""Names that other programs can read, and the property that brings the user's own back."""

import re
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import quote, unquote

_KEYWORDS = {
    "network",
    "variable",
    "probability",
    "property",
    "type",
    "discrete",
    "table",
    "default",
}
_ORIGINALS = re.compile(r'original_names\s*=\s*"([^"]*)"')
_TARGET = re.compile(r'target\s*=\s*"([^"]*)"')


def bif_name(word: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "_", word.replace("<", "lt").replace(">", "gt"))
    plain = word if plain == word else plain.strip("_")
    return plain if re.match(r"[A-Za-z_]", plain) and plain not in _KEYWORDS else f"_{plain}"


def bif_value(word: str) -> str:
    return word if re.fullmatch(r"-?[0-9]+", word) else bif_name(word)


def xml_name(word: str) -> str:
    """Readers of XML squeeze spaces, and no XML holds a control character."""
    return " ".join("".join(c if c.isprintable() else " " for c in word).split()) or "_"


def distinct_names(words: Sequence[str], spell: Callable[[str], str]) -> list[str]:
    """`words` respelt, with a number added wherever two would meet."""
    taken = {word for word in words if spell(word) == word}
    names = []
    for number, word in enumerate(words):
        if (name := spell(word)) != word:
            while name in taken:
                name += f"_{number}"
            taken.add(name)
        names.append(name)
    return names


def originals_property(name: str, values: Iterable[str]) -> str:
    words = ",".join(quote(word, safe="") for word in (name, *values))
    return f'original_names = "{words}"'


def target_property(name: str) -> str:
    return f'target = "{quote(name)}"'


def original_names(
    name: str, values: Sequence[str], properties: Iterable[str]
) -> tuple[str, Sequence[str]]:
    for text in properties:
        if found := _ORIGINALS.fullmatch(text.strip()):
            original, *original_values = map(unquote, found[1].split(","))
            if len(original_values) == len(values):
                return original, original_values
    return name, values


def named_target(properties: Iterable[str]) -> str | None:
    found = (_TARGET.fullmatch(text.strip()) for text in properties)
    return next((unquote(match[1]) for match in found if match), None)
