"""The base of the forms that wrap another model, and the one way to look inside them."""

from dataclasses import dataclass

from pukeko.arrays import Floats, Ints
from pukeko.models import Form
from pukeko.models.model import Model
from pukeko.stored import Nested, require


@dataclass(frozen=True, eq=False)
class Wrapped(Form):
    """Behaves as `inner` in all that a subclass does not change."""

    inner: Nested[Model]

    def predict(self, x: Floats) -> Floats:
        return self.inner.predict(x)

    def choose(self, probabilities: Floats) -> Ints:
        return self.inner.choose(probabilities)

    def size(self) -> dict[str, int]:
        return self.inner.size()

    def check(self) -> None:
        require(self.inner.schema == self.schema, "the inner model takes the same columns")


def unwrap(model: Model) -> list[Model]:
    """Return the model and each one that it wraps, outermost first. The last wraps none."""
    return [model, *unwrap(model.inner)] if isinstance(model, Wrapped) else [model]
