"""Reading an evaluation's predictions, a page at a time."""

import numpy as np
from pydantic import BaseModel, Field

from pukeko.evaluation.held_out import HeldOut


class _Tested(BaseModel):
    row: int = Field(description="Its place in the dataset, counted from 0.")
    repeat: int
    fold: int
    weight: float


class HeldOutLabel(_Tested):
    actual: str
    label: str
    probabilities: dict[str, float] | None = Field(description="Null where none were given.")


class HeldOutValue(_Tested):
    actual: float
    value: float


class PredictionPage(BaseModel):
    items: list[HeldOutLabel | HeldOutValue] = Field(description="By repeat, then in file order.")
    next: str | None = Field(description="Give this as `after` for the next page.")


def prediction_page(
    held: HeldOut, limit: int = 100, after: int = -1, wrong: bool | None = None
) -> PredictionPage:
    """Return a page of predictions. `wrong`: true for only errors, false for only the others."""
    places = held.splits.repeat.astype(np.int64)[held.split] << 32 | held.row
    wanted = places > after
    if wrong is not None:
        answered = held.label if held.classes else held.outputs[:, 0]
        wanted &= (answered != held.actual) == wrong
    found = np.flatnonzero(wanted)
    if more := len(found) > limit:
        found = found[np.argpartition(places[found], limit)[:limit]]
    found = found[np.argsort(places[found])]
    return PredictionPage(
        items=[_item(held, index) for index in found.tolist()],
        next=str(places[found[-1]]) if more else None,
    )


def _item(held: HeldOut, index: int) -> HeldOutLabel | HeldOutValue:
    split, outputs = held.split[index], held.outputs[index].tolist()
    place = _Tested(
        row=int(held.row[index]),
        repeat=int(held.splits.repeat[split]),
        fold=int(held.splits.fold[split]),
        weight=float(held.weight[index]),
    ).model_dump()
    if not held.classes:
        return HeldOutValue(actual=float(held.actual[index]), value=outputs[0], **place)
    probabilities = dict(zip(held.classes, outputs, strict=True))
    return HeldOutLabel(
        actual=held.classes[int(held.actual[index])],
        label=held.classes[held.label[index]],
        probabilities=probabilities if held.has_probabilities else None,
        **place,
    )
