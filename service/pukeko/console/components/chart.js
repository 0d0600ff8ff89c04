// The API's own Vega-Lite charts, drawn in the page so that they have tooltips.

import { download, read, viewSignal } from "../lib/api.js";
import { button, fill, h } from "../lib/dom.js";
import { ApiError } from "../lib/problems.js";
import { failure } from "./messages.js";
import { card } from "./page.js";
import { region } from "./region.js";
import { scroller } from "./table.js";

const AXIS_ROOM = 70;
const CARD_EDGES = 42;
const NARROW = 520;
const NARROWEST_PLOT = 220;

// vega-embed empties its element with innerHTML = "". No other string may pass as HTML.
window.trustedTypes?.createPolicy("default", { createHTML: (text) => (text ? null : "") });

const tooltip = h("dl.tooltip", { hidden: true });
document.body.append(tooltip);

let failedLoads = 0;

/** Call it early: a server's first answer takes seconds. A failure shows when a chart is drawn. */
export function preloadVega() {
  loadVega().catch(() => {});
}

async function loadVega() {
  try {
    // A browser remembers that an address failed to import, so each new try needs another.
    await import(failedLoads ? `../vega.js?try=${failedLoads}` : "../vega.js");
  } catch {
    failedLoads += 1;
    throw new ApiError({ detail: "The chart library could not be loaded from the server." });
  }
  return window.vegaEmbed;
}

/** A card with the picture of `call()`. `edit(spec)` gives the spec to draw in place of the API's. */
export function chartCard(call, edit = (spec) => spec) {
  const as = (format) => ({ ...call(), query: { ...call().query, format } });
  const left = viewSignal();
  let drawn = null;
  left.addEventListener("abort", () => {
    drawn?.finalize();
    tooltip.hidden = true;
  });

  const element = region(async () => {
    const [embed, whole] = await Promise.all([loadVega(), read(as("vega-lite"))]);
    const { title, ...spec } = edit(whole);

    const plot = h("div.picture", { role: "img", ariaLabel: title.text });
    drawn?.finalize();
    drawn = await embed(plot, adapted(spec, isTable(spec) ? Infinity : roomIn(element)), {
      ast: true, // Interprets expressions, as the page may not compile code.
      actions: false,
      defaultStyle: false,
      renderer: "svg",
      tooltip: showTooltip,
    });
    // It is one picture with one name, and not a thousand nameless marks.
    plot.querySelector("svg").ariaHidden = "true";
    const trouble = h("div.region");
    const save = () => download(as("png")).catch((error) => fill(trouble, failure(error)));
    const note = [title.subtitle].flat().join(". ");
    return card(
      { title: title.text, note },
      isTable(spec) ? scroller(title.text, plot) : plot,
      h("div.picture-tools", button("Save PNG", save, "quiet")),
      trouble,
    );
  });
  element.classList.add("chart");
  return element;
}

const isSlim = (part) => widthOf(part) <= NARROWEST_PLOT + AXIS_ROOM;

/** Slim panels side by side are read across, as a table is, and so scroll where they do not fit. */
const isTable = ({ hconcat }) => hconcat?.every(isSlim);

/** The width inside a card. A region that is not yet on the page will be as wide as the page. */
function roomIn(element) {
  return (element.clientWidth || document.querySelector("main").clientWidth) - CARD_EDGES;
}

function adapted({ config, ...spec }, room) {
  const below = room < NARROW && { orient: "bottom", direction: "vertical" };
  return {
    ...fitted(spec, room),
    padding: 4,
    config: { ...config, legend: { ...config.legend, ...below } },
  };
}

/** Narrows plots to the room there is, and stacks those that would not fit side by side. */
function fitted(spec, room) {
  const { hconcat, vconcat, ...rest } = spec;
  const stacked = (parts) => ({ ...rest, vconcat: parts.map((part) => fitted(part, room)) });
  if (vconcat) return stacked(vconcat);
  if (widthOf(spec) <= room) return spec;
  if (hconcat) {
    // Slim panels borrow their axis from the first, and cannot stand below it.
    const plots = hconcat.filter((part, at) => !at || !isSlim(part));
    return plots.length === hconcat.length || room < NARROW ? stacked(plots) : spec;
  }
  const width = Math.min(spec.width, Math.max(room - AXIS_ROOM, NARROWEST_PLOT));
  return { ...spec, width, height: spec.height === spec.width ? width : spec.height };
}

function widthOf({ hconcat, width = 0 }) {
  return hconcat ? hconcat.reduce((sum, part) => sum + widthOf(part), 0) : width + AXIS_ROOM;
}

function showTooltip(_handler, event, _item, values) {
  tooltip.hidden = !values;
  if (!values) return;
  fill(
    tooltip,
    Object.entries(values).map(([name, value]) => [h("dt", name), h("dd", `${value}`)]),
  );
  const furthest = document.documentElement.clientWidth - tooltip.offsetWidth - 8;
  tooltip.style.left = `${Math.min(event.clientX + 12, furthest)}px`;
  tooltip.style.top = `${event.clientY + 12}px`;
}
