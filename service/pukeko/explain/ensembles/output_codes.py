"""Explaining one-vs-rest, one-vs-one and error-correcting codes."""

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.explain.ensembles.members import members_importance, overview, overview_text
from pukeko.explain.generic import importance, never_seen, reasons
from pukeko.explain.records import Explanation
from pukeko.explain.text import aligned, as_lines
from pukeko.models import Json
from pukeko.models.ensembles.output_codes import OutputCodes


@reasons.register
def _reasons(model: OutputCodes, row: Floats, label: int, shows_rows: bool) -> Explanation:
    if label not in model.present:
        return never_seen(model, label)
    bits, chances = model.member_answers(row[np.newaxis])
    distances = model.distances(bits)[0].astype(int)
    votes = np.count_nonzero(model.codes, axis=1) - distances
    place = int(np.searchsorted(model.present, label))
    name, distance = _labels(model)[place], distances[place]
    wins = place == model.decode(bits, chances)[0].argmax()
    word, confidences = _word(bits[0] * 2 - 1), np.where(bits, chances, 1 - chances)[0]
    text = f"{name} has {votes[place]} of its {votes[place] + distance} possible votes."
    if model.scheme == "ecoc":
        codeword = f"nearest codeword is that of {name}," if wins else f"codeword of {name} is"
        text = f"The members answer {word}, and the {codeword} at a distance of {distance}."
    if wins and np.count_nonzero(distances == distance) > 1:
        text += " The members' probabilities broke a tie."
    return {
        "text": text,
        "output": word,
        "votes": dict(zip(_labels(model), votes.tolist(), strict=True)),
        "distances": dict(zip(_labels(model), distances.tolist(), strict=True)),
        "members": [
            {"member": number, "label": classes[int(bit)], "probability": float(chance)}
            for number, (classes, bit, chance) in enumerate(
                zip(_member_classes(model), bits[0], confidences, strict=True)
            )
        ],
    }


@importance.register
def _importance(model: OutputCodes) -> Floats:
    return members_importance(model, np.full(len(model.members), 1 / len(model.members)))


@overview.register
def _overview(model: OutputCodes) -> Json:
    labels = np.array(_labels(model))
    return {
        "form": model.form,
        "scheme": model.scheme,
        "codewords": dict(zip(_labels(model), map(_word, model.codes), strict=True)),
        "distance": model.distance,
        "corrects": (model.distance - 1) // 2,
        "members": [
            {
                "member": number,
                "positive": labels[column > 0].tolist(),
                "negative": labels[column < 0].tolist(),
                "size": model.members[number].size(),
            }
            for number, column in enumerate(model.codes.T)
        ],
    }


@overview_text.register
def _text(model: OutputCodes) -> str:
    heading = f"{model.scheme}: {len(model.members)} two-class models\n\n"
    if model.scheme != "ecoc":
        pairs = enumerate(_member_classes(model))
        lines = (f"{number:>4}  {second} against {first}" for number, (first, second) in pairs)
        return heading + as_lines(*lines)
    words = aligned(list(zip(_labels(model), map(_word, model.codes), strict=True)))
    return (
        f"{heading}{words}\nCodewords differ in {model.distance} bits or more, "
        f"which corrects {(model.distance - 1) // 2}.\n"
    )


def _member_classes(model: OutputCodes) -> list[tuple[str, ...]]:
    return [member.schema.classes for member in model.members]


def _labels(model: OutputCodes) -> list[str]:
    return [model.schema.classes[code] for code in model.present]


def _word(signs: Ints | Floats) -> str:
    return "".join("0-1"[int(sign) + 1] for sign in signs)
