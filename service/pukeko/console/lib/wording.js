// The server words its advice for programs. Here it is worded for someone at the console's forms.
//
// Users' own words are quoted just as fields are, and a column may well be called 'target'. So a
// field is recognised only by the phrase around it.

import { words } from "./format.js";

export const READING_TITLES = {
  delimiter: "Delimiter",
  header: "Line of the column names",
  encoding: "Encoding",
  sheet: "Sheet",
  decimal: "Decimal mark",
  day_first: "Dates",
  missing: "Words for a missing value",
  merge_case: "Yes, YES and yes",
};

const READING_VALUES = {
  header: { true: "first", false: "none" },
  decimal: { point: "Point", comma: "Comma" },
  day_first: { true: "Day first", false: "Month first" },
  merge_case: { false: "Three categories" },
};

const OPTIONS = {
  cascade: () => "Deleting it anyway",
  force: () => "confirming",
  format: (value) => `the format “${value}”`,
  since: () => "a later start",
};

const FEATURES = "“Columns to learn from”";
const titled = (name) => `“${words(name)}”`;
const titledIn = (text) => text.replace(/'([a-z][a-z_0-9]*)'/g, (_, name) => titled(name));

// A parameter, or several, as in "Lower 'gamma', 'degree' or 'coef0'".
const FIELDS = "'[a-z][a-z_0-9]*'(?:(?:,| or| and) '[a-z][a-z_0-9]*')*";
const BEFORE_FIELDS = [
  "[Rr]aise|[Ll]ower|[Ss]et|[Ll]eave(?: out)?|Give(?: a| either)?|Choose another|or another",
  "a smaller|a simpler|layers in|or name another|With|which keep to",
].join("|");
const AFTER_FIELDS = "names|has no edge|has none|has \\d+ numbers|are all 0|must be|share of|of 1,";

// What is said, and what is said instead. They apply in this order.
const PHRASES = [
  // Things that are gone, or not yet there.
  [/There is no (dataset|model|evaluation|experiment|sweep|job) '[a-z]+_\w+'\./, gone],
  [/, by asking for it with 'wait'/, ""],

  // Keys and limits.
  [/Send a key as 'Authorization: Bearer KEY'\..*/, "This server needs a key."],
  [/This key's scope is '(\w+)', and the route needs '(\w+)'\./, tooNarrow],
  [/(?:or )?have the server's PUKEKO_\w+ raised/, "or ask whoever runs the server to allow more"],
  [/raise PUKEKO_\w+/, "ask whoever runs the server to allow more"],
  [/ \(PUKEKO_\w+(?: and PUKEKO_\w+)?\)/, ""],
  [/have its 'max_\w+' raised/, "have its limit raised"],
  [/Only a 'predict' key/, "Only a key that predicts"],

  // Roles.
  [/(?<=no value to learn from and was left out\.) Name it in 'features' to use it\./, ""],
  [/Name it in 'features' to use it/, `Tick it under ${FEATURES} to use it`],
  [/name it in 'ignore'/, `untick it under ${FEATURES}`],
  [/or fewer 'features'/, "or fewer columns"],
  [/Ignore the columns/, "Untick the columns"],
  [/([Nn])ame ((?:\w+ ){1,3})in '(target|group)'/, chooseAs],
  [/keep them together with 'group'/, "keep them together by a “Group”"],
  [/Name it in 'positive'/, "Choose it as the “Class of interest”"],
  [/'positive' names a class/, "The “Class of interest” is a class"],
  [
    /say "task": "(\w+)"/,
    (_, task) => `treat it as ${task === "regression" ? "a number" : "classes"}`,
  ],
  [/, or give true for the order of the file/, ""],
  [/train with "derive": \[.*?\]/, "train with “Free text” unticked"],

  // Reading a table.
  [/name (?:it|the column) in \?(nominal|date)=/, (_, type) => `set its type to ${type}`],
  [/upload the table with \?nominal=.* to keep it/, "set its type to nominal to keep it"],
  [/missing, name it in 'missing'/, `missing, name it in “${READING_TITLES.missing}”`],
  [/Name a column in 'types', .*/, "Change a column's type or reading first."],
  [/Use 'keep' to match them by an id/, "Match them by an id"],
  [/ Under 'strict' nothing is guessed\./, ""],
  [/ Send it, as null if its value is unknown\./, ""],
  [/Give one value, or null/, "Give one value"],
  [/leave it empty or null/, "leave it empty"],

  // Testing and comparing.
  [
    /Give 'dataset', which first tests every model.*'evaluations'\./,
    "Test them all on one dataset.",
  ],
  [
    /Compare models with 'dataset', which first tests them all/,
    "Choose a dataset to test them all",
  ],
  [/Test the model with 'dataset', or .*'from_model'/, "Test it on another, or train another"],
  [/Train it again, with 'from_model'/, "Train another like it"],
  [/Train with 'evaluation'/, "Train another, and test it"],
  [/Name some rows in 'dataset'/, "Its dataset is needed for that"],
  [/needs 'costs'\. Give them/, "needs costs"],
  [/Predict with 'explain'/, "Try a row"],
  [/score it with 'reasons'/, "predict that"],
  [/ Evaluate again with 'probabilities'\./, ""],
  [/\b(by|Use) cross_validation/, (_, verb) => `${verb} cross-validation`],
  [/with the algorithm 'bayes_net'/, "with the algorithm bayes_net"],
  [/Train the `discretized` learner/, "Train the discretized learner"],
  [/'hill_climb' takes/, "The search hill_climb takes"],
  [/Use 'tan' or 'k2'/, "Use tan or k2"],
  [/set 'interactions' to false/, "untick “Interactions”"],
  [/takes 1 to (\S+) 'values'/, (_, most) => `takes 1 to ${most} values`],
  [
    /'low' must be below 'high', and with 'log'/,
    "A range must rise, and to be spread by ratio must start",
  ],
  [/with "kernel": "linear"/, "with the linear kernel"],
  [/'probability' is for a model with classes\. Leave it out/, "Only classes have a probability"],
  [/ Name at most \S+ in 'targets'\./, ""],
  [/'threshold' and 'costs'/, "A threshold and costs"],

  // Aliases.
  [/Give it "log": true/, "Turn its log on"],
  [/an alias with "log": true logs/, "an alias whose log is on keeps rows"],
  [/has no 'key'\. Give it/, "has no key column. Give it"],
  [/in 'estimated' or 'measured'\. See 'versions'/, "in the estimated or the measured figures"],
  [/so 'estimated'/, "so the estimate"],
  [/(So|go by) 'measured'/, (_, lead) => `${lead} what was measured`],
  [/'since' must be before 'until'/, "The start must be before the end"],
  [/would be taken for an id or a route/, "is a reserved name"],

  // A validator's findings, such as "'learner.c45.min_leaf': Input should be greater than 0."
  // Where a value may have several shapes, there is one for each, and only the right shape's tells.
  [/'[^']*': Input should be a valid (?:list|tuple|dictionary)[^.]*\. (?='[^']*': )/, ""],
  [/(?<=^|\. )'([a-z][^']*)'(:| is required\.) ?/, finding],
  [/Input should be /, "it must be "],
  [
    /(?:List|Tuple|Dictionary|Value) should have (at \w+ \d+) items? after validation, not (\d+)/,
    sized,
  ],
  [/String should have (at \w+ \d+ characters?)/, (_, bound) => `it takes ${bound}`],
  [/String should match pattern '.*?'(?=\.)/, "it holds a character that is not allowed there"],

  [new RegExp(`\\b(?:${BEFORE_FIELDS}) ${FIELDS}`), titledIn],
  [new RegExp(`(?<=^|[.:,] )${FIELDS}(?= (?:${AFTER_FIELDS}))|(?<=^A )'test'`), titledIn],
];

function gone(_, kind) {
  return `This ${kind} is not here. It may have been deleted, or belong to another project.`;
}

function tooNarrow(_, held, needed) {
  return `This takes a key that may ${needed === "admin" ? "administer" : needed}. Yours may ${held}.`;
}

function chooseAs(_, initial, what, role) {
  return `${initial === "N" ? "Choose" : "choose"} ${what}as the ${titled(role)}`;
}

/** Of a place in the request, only the last name is one that a form shows. */
function finding(_, place, ending) {
  const names = place
    .replace(/\[\d+\]/g, "")
    .replace(/[^.]*\[.*/, "")
    .split(".");
  const name = names.findLast((each) => /^[a-z]\w*$/.test(each) && !TYPES.has(each));
  return `${titled(name ?? names[0])}${ending} `;
}

const TYPES = new Set(["int", "float", "str", "bool", "list", "tuple", "dict", "literal"]);

function sized(_, bound, given) {
  return `it takes ${bound}, and has ${given}`;
}

function spelt({ name, value }) {
  if (name in OPTIONS) return OPTIONS[name](value);
  const shown = value == null ? "" : `: ${READING_VALUES[name]?.[value] ?? value}`;
  return `the reading option “${READING_TITLES[name] ?? words(name)}${shown}”`;
}

/** A server's message, with each field and option that it advises called as the forms call it. */
export function inWords(message, options = []) {
  const reworded = PHRASES.reduce(
    (text, [said, instead]) => text.replace(new RegExp(said, "g"), instead),
    message,
  );
  const respelt = options.reduce((text, each) => text.split(each.text).join(spelt(each)), reworded);
  return respelt
    .replace(/\bsay (?=the reading option)/g, "use ")
    .replace(/(?<=^|\. )the reading option/g, "The reading option")
    .trim();
}

// What a parameter's description says of JSON, and what is said beside its control instead.
const HELP = [
  [/`\{actual: \{predicted: cost\}\}`, with a cost for every error/, "What each error costs"],
  [/, such as \[.*?\]; \[\] for none/, ""],
  [/Default: \[(\d+)\]/, "Default: one layer of $1"],
  [/With \[\]/, "With none"],
  [/, as a list of `\[parent, child\]`/, ", each from a parent to a child"],
  [/, such as \{.*\}/, ": a string of 0s and 1s for each class"],
  [/, such as `k` or `base.min_leaf`, a list of values or `.*?`/, ", the values to try"],
  [/; null for/, "; empty for"],
  [/(?<=\. )`?[Nn]ull`?(?= )/, "The default"],
  [/\bnull\b/, "the default"],
];

export const helpInWords = (description) =>
  HELP.reduce((text, [said, instead]) => text.replace(said, instead), description);
