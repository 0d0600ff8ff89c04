// Numbers, times and names, as people read them.

const UNDEFINED = "–";

const formatter = (options) => {
  const { format } = new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
  return (value) => (value == null ? UNDEFINED : format(value).replace("-", "−"));
};
const fourDigits = formatter({ maximumSignificantDigits: 4 });
const whole = formatter({ maximumFractionDigits: 0 });
const scientific = formatter({ notation: "scientific", maximumSignificantDigits: 3 });

export const count = formatter({ maximumFractionDigits: 1 });
export const fixed = formatter({ minimumFractionDigits: 3, maximumFractionDigits: 3 });
export const percent = formatter({ style: "percent", minimumFractionDigits: 1 });

export function number(value) {
  const size = Math.abs(value);
  if (size >= 1e15 || (size && size < 1e-4)) return scientific(value);
  return size >= 1000 ? whole(value) : fourDigits(value);
}

export const pValue = (p) => (p != null && p < 0.001 ? "< 0.001" : fixed(p));

export const counted = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export function duration(seconds) {
  if (seconds == null) return UNDEFINED;
  if (seconds < 0.001) return "< 1 ms";
  if (seconds < 1) return `${whole(seconds * 1000)} ms`;
  return seconds < 120 ? `${count(seconds)} s` : `${whole(seconds / 60)} min`;
}

const moments = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
export const moment = (time) => moments.format(new Date(time));

/** "min_leaf" as "Min leaf". */
export const words = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

/** A bin, such as "(2.5, inf)", as "above 2.5". Any other value stays as it is. */
export const rangeInWords = (value) =>
  value
    .replace(/^\(-inf, (-?\d[^,]*)\]$/, "up to $1")
    .replace(/^\((-?\d[^,]*), inf\)$/, "above $1")
    .replace(/^\((-?\d[^,]*), (-?\d[^,]*)\]$/, "$1 to $2");

/** A model's most telling count, such as "10 leaves". */
export function size(counts) {
  const units = ["members", "trees", ...Object.keys(counts ?? {})];
  const unit = units.find((each) => each !== "bytes" && counts?.[each] != null);
  if (!unit) return UNDEFINED;
  const amount = counts[unit];
  const noun = amount === 1 ? unit.replace(/ves$/, "f").replace(/s$/, "") : unit;
  return `${count(amount)} ${noun.replaceAll("_", " ")}`;
}

/** Its start, with no character cut in two. */
export const clipped = (text, length) => [...text].slice(0, length).join("");

export const nameOf = (resource) => resource.name ?? resource.id;

export const modelName = (model) => model.name ?? model.learner?.algorithm ?? model.id;

export const experimentName = ({ name, learners, datasets }) =>
  name ?? `${counted(learners.length, "learner")} on ${counted(datasets.length, "dataset")}`;

export const sweepName = ({ name, parameter, learner }) =>
  name ?? `${parameter === "rows" ? "Learning curve" : parameter} of ${learner.algorithm}`;

export function protocolName({ method, folds, test, rounds, repeats = 1, group, ordered, column }) {
  const name = {
    cross_validation: `${folds}-fold cross-validation`,
    holdout: `A holdout of ${whole(100 * test)}%`,
    bootstrap: `A .632 bootstrap of ${rounds} rounds`,
    given_folds: column ? `The folds in ${column}` : "Folds that were given",
    training_set: "A test on the training rows",
    test_set: "A test on other rows",
    predictions: "Predictions made elsewhere",
  }[method];
  const details = [
    group && `grouped by ${group}`,
    ordered && "testing on later rows",
    repeats > 1 && `repeated ${repeats} times`,
  ];
  return [name ?? words(method), ...details.filter(Boolean)].join(", ");
}
