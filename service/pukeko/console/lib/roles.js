// Which column is what: the user's wishes, as far as a dataset can meet them.
//
// Wishes name columns, and hold only what the user has set, so they outlast a change of dataset:
//   target, group, time, weight  a column. `time` may be true, for the order of the file
//   tasks, positives             [target, choice] pairs
//   use, skip                    the columns that were ticked, and unticked
//   only                         if given, all other columns start unticked
//   derive                       the kinds of column to derive features from

export const DERIVATIONS = ["dates", "categories", "text"];

export const isEmpty = ({ min, distinct, counts }) =>
  min == null && !distinct && !counts?.some(Boolean);

const namesOf = (columns) => columns.map(({ name }) => name);

/** A histogram ends past the greatest value only where it has a bin for each whole number. */
function wholeNumbersIn({ histogram, max }) {
  if (!(histogram?.edges.at(-1) > max)) return null;
  return histogram.edges.filter((_, at) => histogram.counts[at] > 0).map(String);
}

export const targetsIn = (columns) =>
  columns.filter((each) => each.type !== "text" && !isEmpty(each));

/** The last column that could be learnt. */
export function likelyTarget(columns) {
  const varies = ({ values, min, max }) => (values ? values.length > 1 : min !== max);
  const targets = targetsIn(columns);
  return (
    targets.findLast((each) => varies(each) && !each.id_like && each.type !== "date") ??
    targets.at(-1)
  );
}

/** Why a column cannot be learnt from, if it cannot. */
export function obstacle(column, derive) {
  if (isEmpty(column)) return "empty";
  return column.type === "text" && !derive.includes("text") ? "free text" : null;
}

/** The roles, the `options` for each, and the wishes that are `unmet`, as [role, column] pairs. */
export function settleRoles(columns, wishes) {
  const spoken = [wishes.group, wishes.time, wishes.weight];
  const column =
    targetsIn(columns).find(({ name }) => name === wishes.target) ??
    likelyTarget(columns.filter(({ name }) => !spoken.includes(name))) ??
    likelyTarget(columns) ??
    {};
  const target = column.name;
  const others = columns.filter((each) => each !== column && !isEmpty(each));
  const isNumeric = column.type === "numeric";
  const guess = isNumeric && !wholeNumbersIn(column) ? "regression" : "classification";
  const task = (isNumeric && new Map(wishes.tasks).get(target)) || guess;
  const classes =
    (task === "classification" && (column.values ?? wholeNumbersIn(column))) || undefined;

  const hasOrder = ({ type, ordered }) => type === "numeric" || type === "date" || ordered;
  const options = {
    target: namesOf(targetsIn(columns)),
    positive: classes ?? [],
    group: namesOf(others),
    time: [true, ...namesOf(others.filter(hasOrder))],
    weight: namesOf(others.filter(({ type }) => type === "numeric")),
  };
  const wished = { ...wishes, positive: classes && new Map(wishes.positives).get(target) };
  const met = (role) => (options[role].includes(wished[role]) ? wished[role] : undefined);
  const [positive, group, time, weight] = ["positive", "group", "time", "weight"].map(met);
  const unmet = Object.keys(options).filter((role) => wished[role] && !met(role));

  const derive = DERIVATIONS.filter((kind) => (wishes.derive ?? DERIVATIONS).includes(kind));
  const [use, skip, only] = [wishes.use, wishes.skip, wishes.only].map((names) => new Set(names));
  const startsTicked = ({ name, id_like }) => (wishes.only ? only.has(name) : !id_like);
  const isUsed = (each) =>
    !obstacle(each, derive) && !skip.has(each.name) && (use.has(each.name) || startsTicked(each));
  const candidates = columns.filter(({ name }) => ![target, group, weight].includes(name));
  return {
    ...{ target, task, classes, positive, group, time, weight, derive, type: column.type },
    candidates,
    features: candidates.filter(isUsed),
    options,
    unmet: unmet.map((role) => [role, wished[role]]),
  };
}

/** The roles as a request has them. reserved: a column that holds the folds. */
export function rolesInRequest(roles, reserved) {
  const { target, task, positive, weight, group, time, derive, candidates } = roles;
  const features = roles.features.filter(({ name }) => name !== reserved);
  const used = new Set(features);
  const ignored = candidates.filter((each) => !used.has(each) && each.name !== reserved);
  // The server learns from what looks like an id only if the features are named.
  const areNamed = features.some((each) => each.id_like);
  return {
    target,
    task: roles.type === "nominal" ? undefined : task,
    ...{ positive, weight, group, time },
    features: areNamed ? namesOf(features) : undefined,
    ignore: !areNamed && ignored.length ? namesOf(ignored) : undefined,
    derive: derive.length < DERIVATIONS.length ? derive : undefined,
  };
}
