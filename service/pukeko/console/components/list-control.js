import { button, fill, h } from "../lib/dom.js";

/**
 * Controls for a list of values, with buttons to add and remove one.
 *
 * item(value, label): an editor, { element, value() }. fresh(values): what to add next.
 */
export function listControl(
  { label, noun = "value", least = 0, most = Infinity, item, fresh },
  initial,
) {
  const list = h("ol.values");
  const values = () => editors.map((editor) => editor.value());
  let editors = [];

  function show(shown) {
    editors = shown.map((value, at) => item(value, `${label}, ${noun} ${at + 1}`));
    const entry = (editor, at) => h("li", editor.element, shown.length > least && remover(at));
    fill(list, editors.map(entry));
    adder.hidden = shown.length >= most;
  }

  function change(shown, toFocus) {
    show(shown);
    toFocus().focus();
    list.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function remover(at) {
    const remove = () => change(values().toSpliced(at, 1), () => adder);
    const ariaLabel = `Remove ${label}, ${noun} ${at + 1}`;
    return Object.assign(button("×", remove, "quiet"), { ariaLabel, title: "Remove" });
  }

  const newest = () => list.lastChild.querySelector("input, select, button");
  const add = () => change([...values(), fresh?.(values())], newest);
  const adder = button(`Add ${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}`, add);
  const given = Array.isArray(initial) ? [...initial] : [];
  while (given.length < least) given.push(fresh?.(given));
  show(given);
  return {
    element: h("div.value-list", { role: "group", ariaLabel: label }, list, adder),
    value: values,
  };
}
