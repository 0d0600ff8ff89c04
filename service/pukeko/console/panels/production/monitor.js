// Whether an alias's model still holds: drift and performance, now and over time.

import { meter } from "../../components/bars.js";
import { chartCard } from "../../components/chart.js";
import { inlineField, select } from "../../components/fields.js";
import { emptyState, warnings } from "../../components/messages.js";
import { card, disclosure, stat } from "../../components/page.js";
import { finding, joined, quoted } from "../../components/prose.js";
import { region } from "../../components/region.js";
import { table, withNote } from "../../components/table.js";
import { may } from "../../lib/access.js";
import { choice, href, remember } from "../../lib/address.js";
import { get } from "../../lib/api.js";
import { button, h, linkButton } from "../../lib/dom.js";
import { count, counted, fixed, percent } from "../../lib/format.js";
import { metricRange, metricTitle, metricValue } from "../../lib/metrics.js";
import { stretchField } from "./stretch.js";

const PERIODS = [
  ["", "Automatic"],
  ["hour", "Hour"],
  ["day", "Day"],
  ["week", "Week"],
  ["month", "Month"],
];
const MAX_COLUMNS = 15;
const MAX_NAMED = 3;
// The verdict and the table of columns tell of these.
const TOLD = ["column_drifted", "answers_drifted", "worse_than_estimated", "not_logging"];

export function monitorPanel(alias) {
  const changed = () => {
    remember({ days: stretch.control.value, period: period.value });
    report.reload();
  };
  const stretch = stretchField(choice("days"), changed);
  const period = select(PERIODS, choice("period"), changed);
  const report = region(async () => {
    const call = {
      path: `/aliases/${alias.name}/monitor`,
      query: { since: stretch.since(), period: period.value },
    };
    const whole = await get(call.path, call.query);
    const idle = !alias.log && logIsOff(alias);
    if (!whole.rows) return idle || noRows(alias, call.query.since);
    // Older versions' rows say nothing of the model that answers now.
    const current = whole.versions.find(({ version }) => version === alias.version);
    return [
      idle,
      current
        ? currentCard(alias, current, whole)
        : finding(
            "",
            `Version ${alias.version} has logged nothing yet`,
            h("p", "What follows is of earlier versions."),
          ),
      current && [
        warnings(current.warnings.filter(({ code }) => !TOLD.includes(code))),
        driftCard(current),
      ],
      chartCard(() => call, overTime),
      card(
        { title: "By version" },
        reportsTable("By version", "Version", ({ version }) => version, whole.versions, whole),
      ),
      disclosure(
        "The figures for each period",
        reportsTable("By period", "From, in UTC", periodStart(whole.period), whole.periods, whole),
      ),
    ];
  });
  const tools = [
    inlineField("Rows", stretch.control),
    inlineField("By", period),
    button("Refresh", report.reload),
  ];
  return [h("div.actions.filters", tools), report];
}

/** The API's last panel is the drift of all versions together, which the table tells better. */
const overTime = (spec) => ({
  ...spec,
  title: { text: "Over time", subtitle: "Performance and drift in each period, of all versions" },
  vconcat: spec.vconcat.slice(0, -1),
});

export function logIsOff({ name }) {
  const turnOn =
    may("write") && linkButton("Turn the log on", href("/promote", { alias: name, log: true }));
  return finding(
    "warning",
    "This alias logs nothing",
    h("p", "So its new predictions cannot be watched, or learnt from."),
    turnOn,
  );
}

function noRows({ name }, since) {
  if (since) return emptyState("No prediction was logged in this time");
  const action = may("write")
    ? linkButton("Predict a file", `#/aliases/${name}/score`, "primary")
    : null;
  const advice =
    "Once a program calls it, or you predict a file through it, this page shows whether the model still holds.";
  return emptyState("It is live, and has logged nothing yet", advice, action);
}

const drifted = ({ columns }) => columns.filter((column) => column.drifted);
const headlineOf = ({ estimated }) => ("accuracy" in estimated ? "accuracy" : "rmse");

function namesOf(columns) {
  const more = columns.length - MAX_NAMED;
  return [
    joined(columns.slice(0, MAX_NAMED).map(({ name }) => quoted(name))),
    more > 0 && ` and ${more} more`,
  ];
}

function verdict({ name }, report, latest) {
  const has = (wanted, { warnings: notices } = report) =>
    notices.some(({ code }) => code === wanted);
  const step = (text, tab) => may("write") && linkButton(text, `#/aliases/${name}/${tab}`);
  const next = report.measured
    ? step("Retrain it", "retrain")
    : step("Upload outcomes", "outcomes");
  // A long quiet past can hide a change in the latest period.
  for (const [own, when] of [
    [report, ""],
    [latest, " of late"],
  ]) {
    if (own && has("worse_than_estimated", own)) {
      const text =
        "The outcomes are worse than its probabilities imply, so what it learnt no longer holds.";
      return finding("error", `It does worse than it expects${when}`, h("p", text), next);
    }
  }
  for (const [own, when] of [
    [report, ""],
    [latest, " of late"],
  ]) {
    if (own && (drifted(own).length || own.predictions.drifted)) {
      const what = drifted(own).length ? namesOf(drifted(own)) : "its answers";
      const text = [
        "The change is in ",
        what,
        ". ",
        own.measured
          ? "See below what the outcomes show."
          : "Only outcomes can show how much that matters.",
      ];
      return finding(
        "warning",
        `The rows have drifted from its training${when}`,
        h("p", text),
        next,
      );
    }
  }
  if (has("no_reference")) return finding("", "Drift cannot be judged for this model");
  if (has("few_rows")) return finding("", "There are too few rows to tell much");
  const unknown = !report.measured && [
    h("p", "Whether its answers are right is not known until outcomes come."),
    next,
  ];
  return finding("good", "The rows look like those that it learnt from", unknown);
}

function currentCard(alias, report, { periods, versions }) {
  const { rows, estimated, measured } = report;
  const metric = headlineOf(report);
  // The latest period speaks for this version only if it holds no other's rows.
  const isOwn = versions.length === 1 || periods.at(-1).since >= alias.updated_at;
  const figure = (name) =>
    measured?.metrics[name] != null &&
    stat(
      `Measured ${metricTitle(name).toLowerCase()}`,
      metricValue(name, measured.metrics[name]),
      metricRange(name, measured.intervals[name]),
    );
  return card(
    { title: `Version ${alias.version}` },
    verdict(alias, report, isOwn && periods.at(-1)),
    h(
      "dl.stats",
      stat("Predictions", count(rows), `${counted(measured?.rows ?? 0, "outcome")} so far`),
      estimated.accuracy != null &&
        stat("Estimated accuracy", percent(estimated.accuracy), "From its probabilities alone"),
      figure(metric),
      figure(metric === "rmse" ? "mae" : "cost"),
    ),
  );
}

function driftCard({ columns, predictions }) {
  const hidden = columns.slice(MAX_COLUMNS);
  const lines = [...columns.slice(0, MAX_COLUMNS), { ...predictions, name: null }];
  const furthest = Math.max(0.2, ...lines.map(({ distance }) => distance));
  const state = (line) =>
    h(`span.badge.${line.drifted ? "failed" : "succeeded"}`, line.drifted ? "Drifted" : "Steady");
  const parts = [
    {
      title: "Column",
      cell: ({ name, change }) =>
        withNote(name == null ? h("em", "The answers") : h("bdi", name), change),
    },
    { title: "State", cell: state },
    {
      title: "Distance",
      look: "minor",
      cell: ({ distance }) => h("span.gauge", meter(distance / furthest), fixed(distance)),
    },
    { title: "Missing", look: "num minor", cell: ({ missing }) => percent(missing) },
    { title: "Unseen", look: "num minor", cell: ({ unseen }) => percent(unseen) },
  ];
  return card(
    {
      title: "Drift",
      note: "How far each column has moved from the training rows, from 0 to 1. Worst first.",
    },
    table("Drift", parts, lines),
    hidden.length > 0 &&
      h(
        "p.note",
        `and ${counted(hidden.length, "more column")}, of which ${drifted({ columns: hidden }).length} drifted`,
      ),
  );
}

const periodStart =
  (period) =>
  ({ since }) =>
    since.slice(0, period === "hour" ? 16 : 10).replace("T", " ");

function reportsTable(label, title, name, reports, whole) {
  const metric = headlineOf(whole);
  const measured = ({ measured: own }) =>
    own ? withNote(metricValue(metric, own.metrics[metric]), counted(own.rows, "outcome")) : "–";
  const parts = [
    { title, cell: name },
    { title: "Rows", look: "num", cell: ({ rows }) => count(rows) },
    { title: "Columns drifted", look: "num", cell: (report) => drifted(report).length },
    metric === "accuracy" && {
      title: "Estimated",
      look: "num minor",
      cell: ({ estimated }) => percent(estimated.accuracy),
    },
    { title: `Measured ${metricTitle(metric).toLowerCase()}`, look: "num", cell: measured },
  ];
  return table(label, parts.filter(Boolean), reports.toReversed());
}
