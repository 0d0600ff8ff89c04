"""Any model in a graph. A new form registers one function with `outputs`."""

from functools import reduce, singledispatch

import numpy as np

from pukeko.export.deciding import deciding_costs
from pukeko.export.onnx.bayes import naive_outputs, network_outputs
from pukeko.export.onnx.encoded import among_all, encoded_outputs
from pukeko.export.onnx.neighbours import neighbour_outputs
from pukeko.export.onnx.rows import Rows
from pukeko.export.onnx.rules import fuzzy_outputs, rule_outputs
from pukeko.export.onnx.soft_trees import soft_tree_outputs
from pukeko.export.onnx.steps import transformed
from pukeko.export.onnx.tensors import (
    Tensor,
    concat,
    constant,
    in_batches,
    log_sigmoid,
    normalized,
    one_hot,
    side_by_side,
    softmax,
    where,
)
from pukeko.export.onnx.trees import booster_outputs, forest_outputs, tree_outputs
from pukeko.export.refusals import unknown_part
from pukeko.metrics.decisions import COST_TIE
from pukeko.models import Model
from pukeko.models.bayes.naive import NaiveTables
from pukeko.models.constant import Constant
from pukeko.models.encoded import EncodedModel
from pukeko.models.ensembles.committee import Committee
from pukeko.models.ensembles.output_codes import EDGE, MIN_PROBABILITY, OutputCodes
from pukeko.models.ensembles.stack import Stack
from pukeko.models.neighbours.model import Neighbours
from pukeko.models.networks.network import Network
from pukeko.models.rules.fuzzy import FuzzyRuleSet
from pukeko.models.rules.rule_list import RuleList
from pukeko.models.trees.booster import Booster
from pukeko.models.trees.forest import Forest
from pukeko.models.trees.soft import SoftTree
from pukeko.models.trees.tree import Tree
from pukeko.models.wrappers.calibrated import (
    SUREST,
    Calibrated,
    Curve,
    IsotonicCurve,
    SigmoidCurve,
)
from pukeko.models.wrappers.least_cost import LeastCost
from pukeko.models.wrappers.pipeline import Pipeline
from pukeko.models.wrappers.searched import Searched


@singledispatch
def outputs(model: Model, rows: Rows) -> Tensor:
    """Return `model.predict` of the rows."""
    raise unknown_part(model)


def choice(model: Model, probabilities: Tensor) -> Tensor:
    """Return `model.choose(probabilities)`."""
    if (costs := deciding_costs(model)) is None:
        return probabilities.argmax()
    expected = probabilities @ costs
    least = expected.min(1, keep=True)
    return (expected <= least + least.at_least(-least) * COST_TIE).astype(float).argmax()


outputs.register(Constant, lambda model, rows: rows.repeated(model.output))
outputs.register(Tree, tree_outputs)
outputs.register(SoftTree, soft_tree_outputs)
outputs.register(Forest, forest_outputs)
outputs.register(Booster, booster_outputs)
outputs.register(RuleList, rule_outputs)
outputs.register(FuzzyRuleSet, fuzzy_outputs)
outputs.register(NaiveTables, naive_outputs)
outputs.register(Network, network_outputs)
outputs.register(Neighbours, neighbour_outputs)
outputs.register(EncodedModel, encoded_outputs)
outputs.register(Searched, lambda model, rows: outputs(model.inner, rows))
outputs.register(LeastCost, lambda model, rows: outputs(model.inner, rows))


@outputs.register
def _pipeline(model: Pipeline, rows: Rows) -> Tensor:
    return outputs(model.inner, transformed(model.step, rows, model.schema.features))


@outputs.register
def _committee(model: Committee, rows: Rows) -> Tensor:
    classes, total = len(model.schema.classes), model.weights.sum()

    def ballot(member: Model) -> Tensor:
        own = outputs(member, rows)
        return one_hot(choice(member, own), classes) if classes and model.votes == "hard" else own

    pairs = zip(model.members, model.weights / total, strict=True)
    mean: Tensor = reduce(Tensor.__add__, (ballot(member) * share for member, share in pairs))
    if not classes:
        return mean
    return softmax(mean * total) if model.link == "softmax" else mean.at_most(1)


@outputs.register
def _stack(model: Stack, rows: Rows) -> Tensor:
    width = len(model.combiner.schema.features)
    given = np.arange(model.schema.outputs)[-width // len(model.members) :]
    block = concat((outputs(member, rows).take(given, axis=1) for member in model.members), axis=1)
    return outputs(model.combiner, Rows.of(block, width))


@outputs.register
def _output_codes(model: OutputCodes, rows: Rows) -> Tensor:
    answers = [outputs(member, rows) for member in model.members]
    bits = side_by_side(map(choice, model.members, answers)).astype(float)
    chances = side_by_side(answer.take(1, axis=1) for answer in answers)
    sides, present = model.sides, len(model.present)
    both = concat([1 - chances, chances], axis=1).clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY)
    if model.scheme == "one_vs_rest":
        shares = (chances + 1e-300) @ sides[len(model.members) :]
    elif model.scheme == "one_vs_one":
        shares = 1 / ((1 / both - 1) @ sides + 1)
    else:
        logs = both.log() @ sides / model.distance
        shares = (logs - logs.max(1, keep=True)).exp()
    distances = concat([bits, 1 - bits], axis=1) @ sides
    winner = where(distances <= distances.min(1, keep=True), shares, -1).argmax()
    is_lifted = one_hot(winner, present) > one_hot(shares.argmax(), present)
    shares = where(is_lifted, shares.max(1, keep=True) * (1 + EDGE), shares)
    return among_all(normalized(shares), model.present, model.schema.outputs)


@outputs.register
def _calibrated(model: Calibrated, rows: Rows) -> Tensor:
    given = outputs(model.inner, rows)
    mended = concat(
        (_mended(own, given.take(np.array([at]), axis=1)) for at, own in enumerate(model.curves)),
        axis=1,
    )
    return where(mended.sum(1, keep=True) > 0, normalized(mended), given)


@singledispatch
def _mended(curve: Curve, probabilities: Tensor) -> Tensor:
    """(rows, 1) to (rows, 1)."""
    raise unknown_part(curve)


@_mended.register
def _sigmoid(curve: SigmoidCurve, probabilities: Tensor) -> Tensor:
    sure = probabilities.clip(SUREST, 1 - SUREST)
    net = (sure / (1 - sure)).log() * curve.log_odds_slope
    return log_sigmoid(net + (probabilities * 2 - 1) * curve.probability_slope + curve.bias).exp()


@_mended.register
def _isotonic(curve: IsotonicCurve, probabilities: Tensor) -> Tensor:
    given, mended = curve.given, curve.mended
    steps, rises = np.diff(given, append=np.inf), np.diff(mended, append=mended[-1])
    slopes = np.divide(rises, steps, out=np.zeros(len(steps)), where=steps > 1e-300)

    def interpolated(own: Tensor) -> Tensor:
        own = own.at_least(given[0])
        point = (own >= given).astype(np.int64).sum(1, keep=True) - 1
        start, level, slope = (constant(line).take(point) for line in (given, mended, slopes))
        return slope * (own - start) + level

    return in_batches(probabilities, interpolated, 1, len(given))
