// The formats that a model can leave in, and how to use each.

import { actionForm, field, select } from "../components/fields.js";
import { told } from "../components/messages.js";
import { card, columns, disclosure } from "../components/page.js";
import { snippet } from "../components/prose.js";
import { region } from "../components/region.js";
import { confirmExport } from "../components/resource-actions.js";
import { download, readText, showCall } from "../lib/api.js";
import { h } from "../lib/dom.js";

const DIALECTS = [
  ["postgres", "Postgres"],
  ["sqlite", "SQLite"],
  ["duckdb", "DuckDB"],
];
const MAX_INPUTS_SHOWN = 30;
const LONGEST_PREVIEW = 5000;

const FORMATS = {
  onnx: {
    title: "ONNX",
    note: "Runs without pukeko, in any language that has ONNX Runtime 1.23 or later.",
    usage: onnxUsage,
  },
  sql: {
    title: "SQL",
    note: "One expression over the model's columns, to put after SELECT in your database.",
    options: sqlOptions,
  },
  pukeko: {
    title: "pukeko",
    note: "To import on another server, or in another project. It holds every model exactly.",
  },
  joblib: {
    title: "scikit-learn",
    note: "An estimator in a joblib file. Loading it needs the pukeko package.",
    usage: () => 'import joblib\n\nanswers = joblib.load("model.joblib").predict(frame)',
  },
  bif: {
    title: "BIF",
    note: "The network and its tables, for other Bayesian tools.",
    isRare: true,
  },
  xmlbif: { title: "XMLBIF", note: "The network in XML, as Weka reads it.", isRare: true },
};

export function exportsPanel(model) {
  const formats = model.formats ?? ["pukeko"];
  const cards = Object.entries(FORMATS).map(([format, about]) =>
    formats.includes(format)
      ? formatCard(model, format, about)
      : !about.isRare && refusedCard(model, format, about),
  );
  return columns(cards);
}

function formatCard(model, format, { title, note, usage, options }) {
  const call = () => ({ path: `/models/${model.id}/export`, query: { format, ...own?.query() } });
  const own = options?.(model, call);
  const form = actionForm({
    body: [
      own?.element,
      usage && disclosure("Using it in Python", snippet(`Using ${title}`, usage(model))),
    ],
    verb: `Download for ${title}`,
    look: "",
    act: () => download(call(), confirmExport),
  });
  form.addEventListener("change", () => showCall(call()));
  showCall(call());
  return card({ title, note }, form);
}

/** Asking for it is how to learn which part of the model is in the way. */
function refusedCard(model, format, { title, note }) {
  const why = lazyDisclosure("Why not", () =>
    readText({ path: `/models/${model.id}/export`, query: { format } }).then(
      () => null,
      (error) => {
        if (!(error.status < 500)) throw error;
        return h("p", told(error.message));
      },
    ),
  );
  return card({ title, note, tools: h("span.badge", "Not for this model") }, why);
}

/** Its content is loaded only while it is open. */
function lazyDisclosure(summary, load) {
  const details = disclosure(summary);
  const content = region(async () => details.open && load());
  details.lastChild.append(content);
  details.addEventListener("toggle", content.reload);
  return Object.assign(details, { reload: content.reload });
}

function sqlOptions({ classes }, call) {
  const dialect = select(DIALECTS);
  const chances = classes.map((name) => [name, `The probability of ${name}`]);
  const output = select([["", "The predicted class"], ...chances]);
  const preview = lazyDisclosure("Show the SQL", async () => {
    const sql = await readText(call());
    const isCut = sql.length > LONGEST_PREVIEW;
    return [
      snippet("The SQL", sql.slice(0, LONGEST_PREVIEW)),
      isCut && h("p.note", "This is only its start. Download it for the whole."),
    ];
  });
  const element = h(
    "div.stack",
    h(
      "div.fields.compact",
      field("Database", dialect),
      classes.length > 0 && field("It gives", output),
    ),
    preview,
  );
  element.addEventListener("change", preview.reload);
  return { element, query: () => ({ dialect: dialect.value, probability: output.value }) };
}

function onnxUsage({ features, classes }) {
  const input = ({ name, type, values }) => {
    const array =
      type === "nominal"
        ? `np.array([${JSON.stringify(values?.[0] ?? "")}], dtype=object),`
        : `np.array([np.nan]),${type === "date" ? "  # Seconds since 1970" : ""}`;
    return `    ${JSON.stringify(name)}: ${array}`;
  };
  const hidden = features.length - MAX_INPUTS_SHOWN;
  return [
    "import numpy as np",
    "import onnxruntime",
    "",
    'session = onnxruntime.InferenceSession("model.onnx")',
    `${classes.length ? "label, probabilities" : "(value,)"} = session.run(None, {`,
    ...features.slice(0, MAX_INPUTS_SHOWN).map(input),
    ...(hidden > 0 ? [`    # And ${hidden} more columns.`] : []),
    "})",
  ].join("\n");
}
