"""The chart of a neural network's training curve."""

from pydantic import BaseModel, Field

from pukeko.charts import style as s
from pukeko.charts.style import Chart
from pukeko.errors import InvalidInput
from pukeko.models import Model
from pukeko.models.neural import NeuralNetwork
from pukeko.models.wrappers.wrapped import unwrap

MAX_POINTS = 500

_ERROR = "Squared error per row"


class TrainingErrors(BaseModel):
    """Squared errors, summed over a network's outputs and averaged over the rows."""

    training: list[float] = Field(description="In each epoch.")
    validation: list[float] | None = Field(description="Of the held-out rows, after each epoch.")
    generations: list[float] | None = Field(
        description="The best network's at the start of a genetic search, and in each generation."
    )
    kept_epoch: int = Field(description="Whose weights the model has, counted from 1.")


def training_errors(model: Model) -> TrainingErrors:
    model = unwrap(model)[-1]
    if not isinstance(model, NeuralNetwork):
        raise InvalidInput(
            "no_training_curve", "Only a neural network (mlp) has a training curve to show."
        )
    return TrainingErrors(**model.curve.to_json())


def training_chart(curve: TrainingErrors) -> Chart:
    panels, subtitle = [], []
    if curve.generations:
        panels.append(s.panel(_lines({"best network": curve.generations}, "Generation", 0)))
        subtitle.append("Genetic search found the starting weights")
    if epochs := len(curve.training):
        errors = {"training rows": curve.training, "held-out rows": curve.validation or []}
        layers = [_lines(errors, "Epoch", 1)]
        if curve.validation:
            kept = [{"step": curve.kept_epoch}]
            layers.append(s.layer("rule", kept, s.DASHED, x=s.number("step", "Epoch")))
        panels.append(s.panel(*layers, width=s.WIDTH))
        subtitle.append(f"The weights of epoch {curve.kept_epoch} of {epochs} were kept")
    return s.chart("Training curve", subtitle, hconcat=panels, resolve={"scale": {"y": "shared"}})


def _lines(errors: dict[str, list[float]], step_title: str, first_step: int) -> Chart:
    rows = [
        {"step": first_step + step, "error": own[step], "of": name}
        for name, own in errors.items()
        for step in range(len(own))
        if step % (len(own) // MAX_POINTS + 1) == 0 or step == len(own) - 1
    ]
    return s.curve(
        rows,
        {"point": len(rows) < 30},
        x=s.number("step", step_title, nice=False) | {"axis": {"tickMinStep": 1}},
        y=s.number("error", _ERROR),
        color=s.category("of", [name for name, own in errors.items() if own]),
        tooltip=s.tooltip("of", "step", "error"),
    )
