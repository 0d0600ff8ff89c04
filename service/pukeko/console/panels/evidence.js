// A Bayesian network's beliefs, which follow the evidence as it is set.

import { meter } from "../components/bars.js";
import { region } from "../components/region.js";
import { jsonChoice, remember } from "../lib/address.js";
import { lookUp, read } from "../lib/api.js";
import { button, fill, h } from "../lib/dom.js";
import { counted, number, percent, rangeInWords } from "../lib/format.js";

export async function evidencePanel({ id, target }) {
  const query = (evidence) =>
    read({
      method: "POST",
      path: `/models/${id}/query`,
      body: { evidence: Object.fromEntries(evidence) },
    });
  const [{ nodes }, { posteriors: priors }] = await Promise.all([
    lookUp(`/models/${id}/structure`),
    query([]),
  ]);
  const evidence = new Map(Object.entries(jsonChoice("evidence") ?? {}));
  const targetFirst = nodes.toSorted((a, b) => (b.name === target) - (a.name === target));
  const tiles = targetFirst.map((node) =>
    nodeTile(node, priors[node.name], node.name === target, toggle),
  );
  let latest = 0;

  const state = region(async () => {
    const turn = ++latest;
    // Until the answer comes, and if the evidence is impossible, no old belief may pass for new.
    for (const tile of tiles) tile.wait(evidence);
    const { posteriors, evidence_probability: chance } = await query(evidence);
    if (turn === latest) for (const tile of tiles) tile.show(evidence, posteriors);
    const found = `${counted(evidence.size, "finding")}, with a joint probability of ${number(chance)}.`;
    const text = evidence.size
      ? `${found} The ticks mark the beliefs with no evidence.`
      : "Choose a value that you know. Every other node follows.";
    return h("p", { role: "status" }, text);
  });

  function changed() {
    remember({ evidence: evidence.size ? Object.fromEntries(evidence) : null });
    state.reload();
  }

  function toggle(name, value) {
    if (evidence.get(name) === value) evidence.delete(name);
    else evidence.set(name, value);
    changed();
  }

  const clear = button("Clear the evidence", () => {
    evidence.clear();
    changed();
  });
  return [
    h("div.toolbar", state, clear),
    h(
      "div.tiles",
      tiles.map(({ element }) => element),
    ),
  ];
}

function nodeTile({ name, values, parents }, priors, isTarget, onToggle) {
  const lines = values.map((value) => {
    const [bar, figure] = [meter(priors[value]), h("span.num")];
    bar.style.setProperty("--prior", priors[value]);
    const onclick = () => onToggle(name, value);
    const choice = h(
      "button.belief",
      { type: "button", onclick },
      h("bdi.name", { title: value }, rangeInWords(value)),
      bar,
      figure,
    );
    return { value, bar, figure, choice };
  });
  const element = h(
    "section.card.tile",
    { role: "group", ariaLabel: name },
    h("header", h("h2", { dir: "auto" }, name), isTarget && h("span.badge.running", "Target")),
    h(
      "div.spread",
      lines.map(({ choice }) => choice),
    ),
    h("p.note", parents.length ? `Depends on ${parents.join(", ")}` : "Has no parents"),
  );
  return {
    element,
    wait(evidence) {
      element.classList.add("stale");
      for (const { value, choice } of lines) choice.ariaPressed = evidence.get(name) === value;
    },
    show(evidence, posteriors) {
      element.classList.remove("stale");
      for (const { value, bar, figure } of lines) {
        const share = evidence.has(name)
          ? Number(evidence.get(name) === value)
          : posteriors[name][value];
        bar.style.setProperty("--share", share);
        fill(figure, percent(share));
      }
    },
  };
}
