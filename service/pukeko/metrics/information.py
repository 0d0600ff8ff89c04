"""Mutual information between two discrete variables."""

from scipy.special import rel_entr

from pukeko.arrays import Floats


def mutual_information(joint: Floats) -> float:
    """Return the mutual information, in nats, of a joint probability table that sums to 1."""
    rows, columns = joint.sum(axis=1, keepdims=True), joint.sum(axis=0, keepdims=True)
    # Dividing by one margin first keeps the product of two tiny ones from reaching zero.
    given_row = joint / (rows + (rows == 0))
    return max(float((rows * rel_entr(given_row, columns)).sum()), 0.0)
