"""How a model chooses its class, which an export must do likewise."""

from pukeko.arrays import Floats
from pukeko.models import Model
from pukeko.models.ensembles.stack import Stack
from pukeko.models.wrappers.least_cost import LeastCost
from pukeko.models.wrappers.wrapped import Wrapped


def deciding_costs(model: Model) -> Floats | None:
    """Return the costs by which a model chooses its class, or None if it takes the likeliest."""
    if isinstance(model, LeastCost):
        return model.costs
    if isinstance(model, Stack):
        return deciding_costs(model.combiner)
    return deciding_costs(model.inner) if isinstance(model, Wrapped) else None
