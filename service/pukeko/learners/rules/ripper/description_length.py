"""Description length: the bits needed to encode one class's rules and their errors.

Quinlan, "MDL and categorical theories (continued)", 1995.
"""

import math


def subset_bits(size: float, chosen: float, chance: float) -> float:
    """Return the bits to encode `chosen` of `size` items, each picked with this probability."""
    picked = -chosen * math.log2(chance) if chance > 0 else 0.0
    passed = -(size - chosen) * math.log2(1 - chance) if chance < 1 else 0.0
    return picked + passed


def rule_bits(conditions: int, possible: float) -> float:
    """Return the bits for a rule's length and conditions, halved since many are redundant."""
    if not conditions:
        return 0.0
    length = math.log2(conditions)
    length += 2 * math.log2(length) if conditions > 1 else 0
    possible = max(possible, conditions)
    return (length + subset_bits(possible, conditions, conditions / possible)) / 2


def exception_bits(right: float, wrong: float, positives: float, total: float) -> float:
    """Return the bits for the errors of rules covering `right` positives and `wrong` negatives.

    The errors on the larger side, covered or not, are coded with the share that the class's
    prior leads one to expect there, so lopsided rules cost more.
    """
    covered, missed = right + wrong, max(positives - right, 0.0)
    uncovered, errors, prior = total - covered, wrong + missed, positives / total
    if covered > uncovered:
        larger = subset_bits(covered, wrong, prior * errors / covered)
        smaller = subset_bits(uncovered, missed, missed / uncovered) if uncovered > 0 else 0.0
    else:
        larger = subset_bits(uncovered, missed, (1 - prior) * errors / uncovered)
        smaller = subset_bits(covered, wrong, wrong / covered) if covered > 0 else 0.0
    return math.log2(total + 1) + larger + smaller
