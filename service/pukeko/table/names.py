"""What a column's name says of its numbers: that they name things, or that they measure them."""

import re

_WORD_BREAK = re.compile(r"[^\w#]+|_+|(?=#)|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")

# These are matched against a name's words, in lower case and with a space between them.
_ENTITY = (
    "cust(omer)?|client|user|account|acct|member|patient|subject|participant|person|passenger"
    "|respondent|student|emp(loyee)?|household|order|invoice|ticket|booking|transaction|case"
    "|record|device|serial|session|phone|kunden?|konto|cliente|utilisateur"
)
# Alone, these may as well be amounts.
_THING = (
    "row|item|product|store|shop|sample|loan|claim|policy|visit(or)?|player|movie|post|event"
    "|job|doc(ument)?|image|object|entity|company|vendor|unique|class|label|category|cluster|type"
)
# "id" ends many plain words, such as paid and acid, so it must stand apart or follow a known one.
_ID = re.compile(rf"\b(({_ENTITY}|{_THING})?id|uuid|guid|key)$|^id ")
_NUMBERED = re.compile(
    rf"\b({_ENTITY}) ?(no|nr|num|number|nummer|code|ref)?$|\b({_THING}) ?(no|nr|num|number)$"
    r"| (no|nr|ref)$|#$"
)
_CLASS = re.compile(r"(class|label|category|type|code|cluster|letter|species)$")
# In "days since last order", the last word is not what the column holds.
_LINK = re.compile(r"\b(per|pro|par|por|each|since|until|before|after)\b| (by|of|in|for|to|from) ")
_AMOUNT = re.compile(
    r"\b(age|amount|revenue|cost|price|income|salary|spend|balance|total|sum|count"
    r"|avg|average|mean|median|min|max|size|length|height|weight|duration|distance|temperature"
    r"|score|quantity|qty|(byte|second|minute|hour|day|week|month|year)s)\b|^(n|num) "
)


def is_named_id(name: str) -> bool:
    """Such as `id`, `row_key` or `customerid`, whatever the column holds."""
    if "id" not in name.lower() and "key" not in name.lower():  # Parting words is slow.
        return False
    words = _words(name)
    return bool(_ID.search(words)) and " per " not in words


def is_named_like_id(name: str) -> bool:
    """Those, and such as `customer` or `OrderNo`."""
    return is_named_id(name) or (bool(_NUMBERED.search(_words(name))) and not is_named_amount(name))


def is_named_class(name: str) -> bool:
    """Such as `class`, `CoverType` or `shop_id`, but not `students_per_class`."""
    words = _words(name)
    return is_named_id(name) or bool(_CLASS.search(words) and not _LINK.search(words))


def is_named_amount(name: str) -> bool:
    """Such as `age`, `max_bid` or `visits per user`."""
    words = _words(name)
    return bool(_AMOUNT.search(words) or _LINK.search(words))


def _words(name: str) -> str:
    return " ".join(filter(None, _WORD_BREAK.split(name))).lower()
