"""Estimate an SVM's leave-one-out decision values without refitting.

Leaving out a support vector shifts its f(x) by alpha times its squared span (Vapnik and Chapelle,
2000), and leaving out any other row changes nothing.
"""

from itertools import combinations

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.models.svm.kernels import SvmKernel
from pukeko.models.svm.machine import SupportVectorMachine

MAX_SPANNING_VECTORS = 2000
# Vectors this near the margin become free when another is removed, and partly replace it. They
# count as they would under a hinge rounded over this width; without them, spans run far too long.
NEAR_MARGIN = 0.3


def leave_out(
    decisions: Floats, machine: SupportVectorMachine, vectors: Ints, bounds: Floats
) -> None:
    """Turn training rows' (rows, pairs) decision values into leave-one-out estimates, in place.

    vectors: (rows,) which support vector each row is, or -1. bounds: (vectors,) on their alphas.
    """
    sides, encoded = machine.sides, machine.encoded_vectors
    row_of_vector = np.full(len(sides), -1)
    row_of_vector[vectors[vectors >= 0]] = np.flatnonzero(vectors >= 0)
    of_class = [np.flatnonzero(sides == side) for side in range(len(machine.present))]
    for pair, (low, high) in enumerate(combinations(range(len(of_class)), 2)):
        members = np.concatenate([of_class[low], of_class[high]])
        # A vector's alpha against its own class is 0.
        signed = machine.alphas[members, low] - machine.alphas[members, high]
        members, signed = members[signed != 0], signed[signed != 0]
        rows = row_of_vector[members]
        sampled = rows >= 0
        if not sampled.any():
            continue
        fullness = np.abs(signed) / bounds[members]
        is_free = fullness < 1 - 1e-9
        near = sampled & ~is_free & (np.sign(signed) * decisions[rows, pair] > 1 - NEAR_MARGIN)
        count = np.clip(np.count_nonzero(is_free | near), 2, MAX_SPANNING_VECTORS)
        spanning = np.argsort(fullness + ~(is_free | near), kind="stable")[:count]
        give = np.where(is_free, 0, NEAR_MARGIN / bounds[members])[spanning]
        spans = _squared_spans(machine.kernel, encoded, members[spanning], give, members[sampled])
        decisions[rows[sampled], pair] -= signed[sampled] * spans


def _squared_spans(
    kernel: SvmKernel, encoded: Floats, free: Ints, give: Floats, asked: Ints
) -> Floats:
    """Return squared kernel distances from `asked` to the affine hull of the other `free` ones.

    give: (free,) a penalty on each one's squared coefficient in that hull.
    """
    size = len(free)
    same = free[:, np.newaxis] == asked
    is_free = same.any(axis=0)
    both = encoded[np.concatenate([free, asked[~is_free]])]
    gram = kernel.gram(both[:size], both)
    # The border makes the coefficients sum to 1; the ridge allows for duplicate rows.
    scale = max(gram.max(), -gram.min(), 1e-12)
    system = np.full((size + 1, size + 1), scale)
    system[:size, :size] = gram[:, :size]
    system[range(size), range(size)] += give + 1e-8 * scale
    system[size, size] = 0
    probes = np.zeros((size + 1, len(asked)))
    probes[:size] = same
    probes[:size, ~is_free], probes[size, ~is_free] = gram[:, size:], scale
    spans: Floats = (probes * np.linalg.solve(system, probes)).sum(axis=0)
    spans[is_free] = 1 / np.maximum(spans[is_free], 1 / (4 * scale + 2 * give.max()))
    spans -= give @ same
    spans[~is_free] = kernel.diagonal(both[size:]) - spans[~is_free]
    return np.maximum(spans, 0)
