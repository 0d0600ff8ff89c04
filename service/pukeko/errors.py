"""The failures that a caller can act on.

PukekoError
├── InvalidInput   the content is wrong
├── Unauthorized   no key, or a wrong one
├── Forbidden      not allowed with this key, or from this page
├── NotFound       no such id
├── Conflict       right request, wrong state
├── TooLarge       past a stated limit
├── TooMany        try again later
├── Unavailable    the database is away
└── WorkFailed     accepted work crashed, or broke a limit
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import islice
from urllib.parse import quote

# Also the line separators, and the marks that turn the rest of a line round.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Option:
    """An option that a message advises, so that each surface can spell it in its own way.

    `text` is how it stands in the message: at first, as in a URL's query.
    """

    name: str
    value: str | bool | None = None
    text: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", self.text or f"?{self.name}={quote(self.word)}")

    def __str__(self) -> str:
        return self.text

    @property
    def word(self) -> str:
        """The value as it is typed, or nothing where the user must choose one."""
        return str(self.value).lower() if isinstance(self.value, bool) else self.value or ""


def respelt(
    message: str, options: Iterable[Option], spell: Callable[[Option], str]
) -> tuple[str, tuple[Option, ...]]:
    """Return a message and its options, with each option as `spell` writes it."""
    changed = {option.text: replace(option, text=spell(option)) for option in options}
    for old, new in changed.items():
        message = message.replace(old, new.text)
    return message, tuple(changed.values())


class PukekoError(Exception):
    """`detail` names the cause in the user's terms and the way out; `code` never changes."""

    def __init__(self, code: str, detail: str, options: Iterable[Option] = ()) -> None:
        self.code = code
        self.detail = detail
        self.options = tuple(options)
        super().__init__(code, detail, self.options)

    def __str__(self) -> str:
        return self.detail


class InvalidInput(PukekoError):
    pass


class Unauthorized(PukekoError):
    pass


class Forbidden(PukekoError):
    pass


class NotFound(PukekoError):
    pass


class Conflict(PukekoError):
    pass


class TooLarge(PukekoError):
    pass


class TooMany(PukekoError):
    pass


class Unavailable(PukekoError):
    pass


class WorkFailed(PukekoError):
    pass


class PukekoWarning(UserWarning):
    """Something that was guessed, left out or doubted. `rows` count from 0."""

    def __init__(
        self,
        message: str,
        code: str = "",
        column: str | None = None,
        rows: Sequence[int] = (),
        options: Sequence[Option] = (),
    ) -> None:
        super().__init__(message)
        self.code = code
        self.column = column
        self.rows = rows
        self.options = options


def quoted(text: object, longest: int = 60) -> str:
    """A user's word as it appears in a message."""
    shown = str(text)
    return repr(shown if len(shown) <= longest else shown[:longest] + "…")


def printable(text: str) -> str:
    """A user's word on one line of a text report, with line breaks and control codes escaped."""
    return text if text.isprintable() else _CONTROL.sub(lambda c: repr(c[0])[1:-1], text)


def listed(words: Iterable[object], most: int = 10) -> str:
    shown = [quoted(word) for word in islice(words, most + 1)]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def suggestion(word: str, known: Iterable[str]) -> str:
    """The sentence that follows "there is no `word`"."""
    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(word[:100].casefold(), by_folded, n=1, cutoff=0.75):
        return f"Did you mean {quoted(by_folded[close[0]])}?"
    return f"Choose from {listed(by_folded.values())}."
