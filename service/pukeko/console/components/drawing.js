import { readText } from "../lib/api.js";
import { button, h } from "../lib/dom.js";
import { scroller } from "./table.js";

const ZOOM_STEP = 1.25;
const LARGEST_ZOOM = 4;
// Below this the labels cannot be read, so a wide drawing scrolls instead.
const SMALLEST_FIRST_ZOOM = 0.7;

/**
 * A Graphviz drawing, to zoom and drag. As an image, nothing in it can run or load.
 *
 * A tree's folded nodes get buttons, which call `onOpen(node)`.
 */
export async function drawing(call, description, onOpen) {
  const source = await readText({ ...call, query: { ...call.query, format: "svg" } });
  const blob = new Blob([source], { type: "image/svg+xml" });
  const image = h("img.picture", { src: URL.createObjectURL(blob), alt: description });
  image.draggable = false;
  await image.decode();
  URL.revokeObjectURL(image.src);

  const openers = foldedNodesIn(source).map(({ node, leaves, style }) => {
    const title = `Open this branch of ${leaves} leaves`;
    const onclick = () => onOpen(node);
    return h("button.fold", { type: "button", title, ariaLabel: title, style, onclick });
  });
  const frame = scroller(description, h("div.canvas", image, openers));
  const across = () => Math.min(1, frame.clientWidth / image.naturalWidth);
  const whole = () =>
    Math.min(across(), parseFloat(getComputedStyle(frame).maxHeight) / (image.naturalHeight + 4));
  const middle = () => ({
    x: (frame.scrollLeft + frame.clientWidth / 2) / frame.scrollWidth,
    y: (frame.scrollTop + frame.clientHeight / 2) / frame.scrollHeight,
  });

  function zoomTo(zoom, { x, y } = middle()) {
    image.width = image.naturalWidth * Math.min(Math.max(zoom, whole() / 2), LARGEST_ZOOM);
    frame.scrollTo(
      x * frame.scrollWidth - frame.clientWidth / 2,
      y * frame.scrollHeight - frame.clientHeight / 2,
    );
  }
  const zoomBy = (factor) => zoomTo((factor * image.width) / image.naturalWidth);

  const placed = new ResizeObserver(() => {
    placed.disconnect();
    zoomTo(Math.max(across(), SMALLEST_FIRST_ZOOM), firstLabelIn(source));
  });
  placed.observe(frame);

  frame.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1 && event.target === image) {
      frame.scrollBy(-event.movementX, -event.movementY);
    }
  });

  const hints = [
    openers.length > 0 && "Choose a dashed box to open its branch.",
    source.includes("<title>more") && "The text lists the smaller branches too.",
  ].filter(Boolean);
  const tools = h(
    "div.picture-tools",
    hints.length > 0 && h("p.note", hints.join(" ")),
    button("Zoom out", () => zoomBy(1 / ZOOM_STEP), "quiet"),
    button("Zoom in", () => zoomBy(ZOOM_STEP), "quiet"),
    button("Fit", () => zoomTo(whole()), "quiet"),
  );
  return h("div.stack.drawing", frame, tools);
}

const sizeOf = (source) => source.match(/viewBox="\S+ \S+ (\S+) (\S+)"/).slice(1);

/** Users' words are escaped in the source, so they cannot pass for its tags. */
function foldedNodesIn(source) {
  const [width, height] = sizeOf(source);
  const [, left, top] = source.match(/translate\((\S+) (\S+)\)/).map(Number);
  const box = /<title>n(\d+)<\/title>\s*<path[^>]* stroke-dasharray[^>]* d="([^"]+)"(.*?)<\/g>/gs;
  return [...source.matchAll(box)].flatMap(([, node, outline, labels]) => {
    const [, leaves] = labels.match(/>([\d,]+)\sleaves\sbelow<[^<]*$/) ?? [];
    if (!leaves) return [];
    const points = [...outline.matchAll(/(-?[\d.]+),(-?[\d.]+)/g)];
    const xs = points.map(([, x]) => (left + Number(x)) / width);
    const ys = points.map(([, , y]) => (top + Number(y)) / height);
    const edges = [Math.min(...ys), 1 - Math.max(...xs), 1 - Math.max(...ys), Math.min(...xs)];
    const inset = edges.map((share) => `${100 * share}%`).join(" ");
    return { node: Number(node), leaves, style: { inset } };
  });
}

/** Where the first label stands, as shares of the picture. In a tree it is the root's. */
function firstLabelIn(source) {
  const [width, height] = sizeOf(source);
  const [, x = 0, y = 0] = source.match(/<text[^>]* x="([^"]+)" y="([^"]+)"/) ?? [];
  return { x: x / width, y: 1 + y / height }; // Graphviz measures up from the foot, in negatives.
}
