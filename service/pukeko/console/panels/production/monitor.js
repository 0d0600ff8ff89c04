// Whether an alias's model still holds: drift and performance, now and over time.

import { chartCard } from "../../components/chart.js";
import { inlineField, select } from "../../components/fields.js";
import { emptyState } from "../../components/messages.js";
import { card, disclosure } from "../../components/page.js";
import { finding } from "../../components/prose.js";
import { region } from "../../components/region.js";
import { hasRule } from "../../components/rule.js";
import { table, withNote } from "../../components/table.js";
import { may } from "../../lib/access.js";
import { choice, href, remember } from "../../lib/address.js";
import { get } from "../../lib/api.js";
import { button, h, linkButton } from "../../lib/dom.js";
import { count, counted, percent } from "../../lib/format.js";
import { metricInWords, metricValue } from "../../lib/metrics.js";
import { drifted, headlineOf, reportCards } from "./report.js";
import { stretchField } from "./stretch.js";

const PERIODS = [
  ["", "Automatic"],
  ["hour", "Hour"],
  ["day", "Day"],
  ["week", "Week"],
  ["month", "Month"],
];
const CHART_WIDTH = 820;

export function monitorPanel(alias, model) {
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
        ? await currentCards(alias, model, current, whole)
        : finding(
            "",
            `Version ${alias.version} has logged nothing yet`,
            h("p", "What follows is of earlier versions."),
          ),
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
  vconcat: spec.vconcat.slice(0, -1).map((panel) => ({ ...panel, width: CHART_WIDTH })),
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

function currentCards(alias, model, report, { periods, versions }) {
  const step = (text, tab) => may("write") && linkButton(text, `#/aliases/${alias.name}/${tab}`);
  // A period speaks for this version only if it holds no other's rows.
  const isOwn = ({ since }) => versions.length === 1 || since >= alias.updated_at;
  return reportCards(report, model, {
    title: `Version ${alias.version}`,
    rows: ["Predictions", `${counted(report.measured?.rows ?? 0, "outcome")} so far`],
    periods: periods.filter(isOwn),
    isRuled: hasRule(alias),
    next: report.measured ? step("Retrain it", "retrain") : step("Upload outcomes", "outcomes"),
  });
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
    { title: `Measured ${metricInWords(metric)}`, look: "num", cell: measured },
  ];
  return table(label, parts.filter(Boolean), reports.toReversed());
}
