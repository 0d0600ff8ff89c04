"""Explaining committees and stacks."""

from dataclasses import asdict

import numpy as np

from pukeko.arrays import Floats
from pukeko.explain.ensembles.members import members_importance, overview, overview_text
from pukeko.explain.explainer import explanation
from pukeko.explain.generic import as_text, importance, per_class, reasons, structure
from pukeko.explain.records import Explanation, Vote
from pukeko.explain.text import aligned
from pukeko.models import Json, View
from pukeko.models.ensembles.committee import Committee, Ensemble
from pukeko.models.ensembles.stack import Stack, stacked_outputs
from pukeko.models.model import plain_answer


@reasons.register
def _committee_reasons(model: Committee, row: Floats, label: int, shows_rows: bool) -> Explanation:
    output, classes = model.predict(row[np.newaxis])[0, label], model.schema.classes
    shown = model.schema.target.rough_label
    if not (classes or shows_rows):
        # One member's number can be a training row's own target.
        return {"text": f"The members' weighted mean is {shown(output)}."}
    votes = [_vote(model, number, row) for number in range(len(model.members))]
    for vote, weight in zip(votes, model.weights.tolist(), strict=True):
        vote["weight"] = weight
    if not classes:
        values = [vote["value"] for vote in votes]
        text = (
            f"The members answer from {shown(min(values))} to {shown(max(values))}, "
            f"and their weighted mean is {shown(output)}."
        )
        return {"text": text, "votes": votes}
    agreeing = np.array([vote["label"] == classes[label] for vote in votes])
    text = (
        f"{agreeing.sum()} of {len(votes)} members say {classes[label]}, with "
        f"{model.weights[agreeing].sum() / model.weights.sum():.0%} of the voting weight. "
        f"Together they give it a probability of {output:.3f}."
    )
    return {"text": text, "votes": votes}


@importance.register
def _committee_importance(model: Committee) -> Floats:
    return members_importance(model, model.weights / model.weights.sum())


@overview.register
def _committee_overview(model: Committee) -> Json:
    columns = model.member_figures()
    members = [
        {
            "member": number,
            **{name: float(own[number]) for name, own in columns.items()},
            "size": member.size(),
        }
        for number, member in enumerate(model.members)
    ]
    return {
        "form": model.form,
        "votes": model.votes,
        "members": members,
        "out_of_bag": asdict(model.out_of_bag) if model.out_of_bag else None,
    }


@overview_text.register
def _committee_text(model: Committee) -> str:
    manner = f"{model.votes} votes" if model.schema.classes else "their weighted mean"
    heading = f"A committee of {len(model.members)}, deciding by {manner}\n"
    if bag := model.out_of_bag:
        heading += f"Out-of-bag {bag.metric}: {bag.value:.4g} on {bag.rows} rows\n"
    return f"{heading}\n{_members_table(model, model.member_figures())}"


@reasons.register
def _stack_reasons(model: Stack, row: Floats, label: int, shows_rows: bool) -> Explanation:
    shown = model.schema.target.rough_label
    if not (model.schema.classes or shows_rows):
        # One member's number can be a training row's own target, and the combiner quotes them.
        output = model.predict(row[np.newaxis])[0, 0]
        return {"text": f"The members' answers combine to {shown(output)}."}
    votes = [_vote(model, number, row) for number in range(len(model.members))]
    answers = ", ".join(
        vote["label"] if model.schema.classes else shown(vote["value"]) for vote in votes
    )
    said = stacked_outputs(model.members, row[np.newaxis])[0]
    combined = explanation(model.combiner, said, label, shows_rows)
    text = f"The members say {answers}. {plain_answer(model.combiner, said, label)}"
    return {"text": text, "votes": votes, "combiner": combined}


@importance.register
def _stack_importance(model: Stack) -> Floats:
    return members_importance(model, _stack_shares(model))


@overview.register
def _stack_overview(model: Stack) -> Json:
    members = [
        {"member": number, "weight": float(weight), "size": model.members[number].size()}
        for number, weight in enumerate(_stack_shares(model))
    ]
    return {"form": model.form, "members": members, "combiner": structure(model.combiner, View())}


@overview_text.register
def _stack_text(model: Stack) -> str:
    members = _members_table(model, {"weight": _stack_shares(model)})
    return (
        f"A stack of {len(model.members)}\n\n{members}\n"
        f"Their answers are combined by:\n\n{as_text(model.combiner, View())}"
    )


def _stack_shares(model: Stack) -> Floats:
    """(members,) how much the combiner leans on each."""
    totals: Floats = importance(model.combiner).reshape(len(model.members), -1).sum(axis=1)
    return totals / (totals.sum() or 1.0)


def _vote(model: Ensemble, number: int, row: Floats) -> Vote:
    member = model.members[number]
    output = member.predict(row[np.newaxis])
    if not member.schema.classes:
        return {"member": number, "value": float(output[0, 0])}
    label = member.schema.classes[member.choose(output)[0]]
    return {"member": number, "label": label, "probabilities": per_class(member, output[0])}


def _members_table(model: Ensemble, columns: dict[str, Floats]) -> str:
    rows = [["member", *columns, "size"]]
    for number, member in enumerate(model.members):
        size = ", ".join(f"{count} {part}" for part, count in member.size().items())
        rows.append([str(number), *(f"{own[number]:.4f}" for own in columns.values()), size])
    return aligned(rows)
