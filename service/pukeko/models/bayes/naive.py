"""Class priors, and each feature's distribution in each class."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pukeko.arrays import Floats, Ints
from pukeko.kernels import kernel
from pukeko.models.bayes.densities import Densities, log_mixture
from pukeko.models.bayes.information import mutual_information
from pukeko.models.model import Json, Model, View
from pukeko.models.text import aligned
from pukeko.stored import FloatMatrix, FloatVector, Nested, require
from pukeko.table import Schema

MAX_REASONS = 3
LARGEST_LOG = 700.0


def feature_places(schema: Schema) -> Ints:
    """(features,) a nominal feature's first line among all values; a numeric one's among those."""
    levels = schema.levels
    places = np.where(levels > 0, np.cumsum(levels) - levels, np.cumsum(levels == 0) - 1)
    return places.astype(np.int32)


class _Arrays(NamedTuple):
    levels: Ints
    places: Ints
    log_priors: Floats
    log_tables: Floats
    log_peaks: Floats
    widths: Floats
    starts: Ints
    centres: Floats
    shares: Floats


@dataclass(frozen=True, eq=False)
class NaiveTables(Model):
    """priors: (classes,).

    tables: (values of all nominal features, classes) P(value | class), by `feature_places`.
    """

    form = "naive_bayes"

    priors: FloatVector
    tables: FloatMatrix
    densities: Nested[Densities]

    @cached_property
    def _arrays(self) -> _Arrays:
        curves = self.densities
        with np.errstate(divide="ignore"):
            return _Arrays(
                self.schema.levels,
                feature_places(self.schema),
                np.log(self.priors),
                np.log(self.tables),
                curves.log_peaks,
                curves.widths,
                curves.starts,
                curves.centres,
                curves.shares,
            )

    def predict(self, x: Floats) -> Floats:
        return _posteriors(self._arrays, x, np.empty((x.shape[1], len(self.priors))))

    def reasons_for(self, row: Floats, label: int, shows_rows: bool) -> Json:
        logs = np.empty((len(row), len(self.priors)))
        probabilities = _posteriors(self._arrays, row[np.newaxis], logs)[0]
        ranked = np.argsort(-probabilities, kind="stable")
        rival = next((code for code in ranked if code != label), label)
        known = np.flatnonzero(~np.isnan(row))
        with np.errstate(invalid="ignore"):
            odds = np.nan_to_num(logs[:, label] - logs[:, rival], posinf=np.inf, neginf=-np.inf)
        known = known[np.argsort(-np.abs(odds[known]), kind="stable")]

        features, classes = self.schema.features, self.schema.classes
        evidence = [
            {
                "feature": features[feature].name,
                "value": features[feature].to_json(row[feature]),
                "likelihoods": self._by_class(np.exp(logs[feature].clip(max=LARGEST_LOG))),
                "log_odds": float(odds[feature]) if np.isfinite(odds[feature]) else None,
            }
            for feature in known
        ]
        if not shows_rows:
            # A kernel's likelihood peaks at training values, as does any in a class of one row.
            for finding in evidence:
                del finding["likelihoods"]
        text = (
            f"{classes[label]} has a probability of {probabilities[label]:.3f}, "
            f"from a prior of {self.priors[label]:.3f}."
        )
        if np.isneginf(logs.sum(axis=0) + self._arrays.log_priors).all():
            text += " The row is impossible in every class, so the priors stand."
        else:
            for side, backing in (("For", odds[known] > 0), ("Against", odds[known] < 0)):
                if reasons := [
                    f"{features[feature].name} = {features[feature].label(row[feature])}"
                    for feature in known[backing][:MAX_REASONS]
                ]:
                    text += f" {side} {classes[label]}: {', '.join(reasons)}."
        return {
            "text": text,
            "priors": self._by_class(self.priors),
            "against": classes[rival],
            "evidence": evidence,
        }

    def structure(self, view: View) -> Json:
        features = []
        for feature, column in enumerate(self.schema.features):
            described: Json = {"name": column.name, "type": column.type}
            if column.values:
                by_value = zip(column.values, self._table(feature), strict=True)
                described["values"] = {value: self._by_class(line) for value, line in by_value}
            else:
                line = self._arrays.places[feature]
                described |= {name: self._by_class(own) for name, own in self._shape(line).items()}
            features.append(described)
        return {"form": self.form, "priors": self._by_class(self.priors), "features": features}

    def text(self, view: View) -> str:
        rows = [[self.schema.target.name, *self.schema.classes]]
        rows.append(["  prior", *(f"{prior:.4f}" for prior in self.priors)])
        for feature, column in enumerate(self.schema.features):
            rows += [[""], [column.name]]
            if column.values:
                for value, line in zip(column.values, self._table(feature), strict=True):
                    rows.append([f"  {value}", *(f"{share:.4f}" for share in line)])
                continue
            for name, own in self._shape(self._arrays.places[feature]).items():
                if column.type == "numeric":
                    rows.append([f"  {name}", *(f"{number:.6g}" for number in own)])
                elif name == "mean":
                    rows.append([f"  {name}", *map(column.short_label, own)])
                else:
                    rows.append([f"  {name}", *(f"{span / 86_400:.4g} days" for span in own)])
        return f"Naive Bayes\n\n{aligned(rows)}"

    def size(self) -> dict[str, int]:
        numbers = self.tables.size + self.densities.widths.size + len(self.densities.centres)
        return {"parameters": len(self.priors) + numbers}

    def importance(self) -> Floats:
        """What each feature alone tells of the class."""
        tables = (
            self._table(feature) if column.values else self.densities.sliced(place)
            for feature, (column, place) in enumerate(
                zip(self.schema.features, self._arrays.places, strict=True)
            )
        )
        return np.array([mutual_information(table * self.priors) for table in tables])

    def check(self) -> None:
        schema, classes = self.schema, len(self.schema.classes)
        require(len(self.priors) == classes and self.priors.any(), "each class has a prior")
        require(self.tables.shape == (schema.levels.sum(), classes), "each value has a line")
        require(
            self.densities.widths.shape == (len(schema.numeric), classes),
            "each numeric feature has a density in each class",
        )
        for shares in (self.priors, self.tables):
            require(((shares >= 0) & (shares <= 1)).all(), "probabilities lie between 0 and 1")

    def _table(self, feature: int) -> Floats:
        first = self._arrays.places[feature]
        return self.tables[first : first + self.schema.levels[feature]]

    def _shape(self, line: int) -> dict[str, Floats]:
        """The numbers that describe a numeric feature, each for all classes."""
        curves = self.densities
        means, sds = np.transpose(
            [curves.moments(line, label) for label in range(len(self.priors))]
        )
        is_kernel = len(curves.centres) > curves.widths.size
        return {"mean": means, "sd": sds} | (
            {"bandwidth": curves.widths[line]} if is_kernel else {}
        )

    def _by_class(self, numbers: Floats) -> dict[str, float]:
        return dict(zip(self.schema.classes, numbers.tolist(), strict=True))


@kernel
def _posteriors(model: _Arrays, x: Floats, logs: Floats) -> Floats:
    """(rows, classes). `logs` (features, classes) is left with the last row's log likelihoods."""
    levels, places, log_priors, log_tables, log_peaks, widths, starts, centres, shares = model
    classes = len(log_priors)
    scores = np.empty((len(x), classes))
    for row in range(len(x)):
        for label in range(classes):
            scores[row, label] = log_priors[label]
        for feature in range(len(levels)):
            value, place = x[row, feature], places[feature]
            best = -np.inf
            for label in range(classes):
                if np.isnan(value):
                    log = 0.0
                elif levels[feature]:
                    log = log_tables[place + int(value), label]
                else:
                    width, log = widths[place, label], log_peaks[place, label]
                    first, end = (
                        starts[place * classes + label],
                        starts[place * classes + label + 1],
                    )
                    if end - first == 1:
                        log -= 0.5 * ((value - centres[first]) / width) ** 2
                    else:
                        log += log_mixture(centres, shares, first, end, width, value)
                logs[feature, label] = log
                best = max(best, log)
            # Taking off the best keeps one far value from drowning the others in rounding.
            for label in range(classes):
                scores[row, label] += logs[feature, label] - best if best > -np.inf else best

        best = -np.inf
        for label in range(classes):
            best = max(best, scores[row, label])
        total = 0.0
        for label in range(classes):
            log = scores[row, label] - best if best > -np.inf else log_priors[label]
            scores[row, label] = np.exp(log)
            total += scores[row, label]
        for label in range(classes):
            scores[row, label] /= total
    return scores
