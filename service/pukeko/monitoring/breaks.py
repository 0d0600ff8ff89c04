"""How moving an alias to another model would break the programs that call it."""

from collections.abc import Iterator

from pukeko.errors import listed, quoted
from pukeko.table import Column, Schema
from pukeko.table.cells.words import match_names

_TYPES = {"numeric": "numbers", "date": "dates", "nominal": "categories", "text": "text"}


def breaks(old: Schema, new: Schema) -> Iterator[str]:
    """Yield clauses that start with "it", the new model."""
    if not match_names([new.target.name], [old.target.name]):
        yield f"it predicts {quoted(new.target.name)} in place of {quoted(old.target.name)}"
    if new.task != old.task:
        yield "it answers with a class, not a number" if new.classes else "it answers with a number"
    else:
        if lost := [label for label in old.classes if label not in new.classes]:
            yield f"it lacks the class {listed(lost)}"
        if gained := [label for label in new.classes if label not in old.classes]:
            yield f"it has the new class {listed(gained)}"
    sent = {column.name: column for column in old.features}
    names = match_names((column.name for column in new.features), sent)
    if needed := [column.name for column in new.features if column.name not in names]:
        yield f"it needs the column {listed(needed)}, which callers have not had to send"
    for column in new.features:
        if column.name in names and (how := _read_otherwise(sent[names[column.name]], column)):
            yield f"it reads {quoted(column.name)} {how}"


def _read_otherwise(old: Column, new: Column) -> str | None:
    if old.is_coded and new.is_coded:
        return None
    if old.type != new.type:
        return f"as {_TYPES[new.type]} in place of {_TYPES[old.type]}"
    before, now = old.reading, new.reading
    if old.type == "date":
        changed = before.day_first not in (None, now.day_first)
        return "without the same order of day and month" if changed else None
    if before.decimal and now.decimal and before.decimal != now.decimal:
        return f"with the decimal mark {quoted(now.decimal)}"
    if (before.unit == "%") != (now.unit == "%"):
        return "with percent signs" if now.unit == "%" else "without percent signs"
    return None
