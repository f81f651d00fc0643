// The keyboard. A shortcut presses the button that shows its key: in the selected line, its section, or the page.

import { button, dialog, h } from "./dom.js";

const HELP = {
  Moving: [
    ["j ↓", "Next line"],
    ["k ↑", "Previous line"],
    ["f", "Next open flag"],
    ["m", "Next gap to fill in or check"],
    ["q", "Next quote"],
    ["z", "Zoom the page"],
    ["o p d", "Source, pages, changes"],
    ["w", "Worklist"],
    ["n", "Next draft, once signed"],
  ],
  Editing: [
    ["e", "Edit, or place"],
    ["a", "Add a line"],
    ["x", "Remove, or dismiss"],
    ["< >", "Move up, down"],
    ["v", "Confirm a scanned reading"],
    ["Enter Esc", "Save, cancel"],
    ["u", "Undo"],
    ["r", "Redo"],
  ],
  "Flags and finishing": [
    ["1 2", "Choose a value"],
    ["e", "Acknowledge a flag"],
    ["l", "Add a late document"],
    ["c", "Copy the section"],
    ["g", "Download, copy or print"],
    ["s", "Sign"],
    ["y n", "Scoring: met, not met"],
    ["t", "Light or dark"],
  ],
};
const STEPS = { j: 1, ArrowDown: 1, k: -1, ArrowUp: -1 };

export function help() {
  const row = ([keys, does]) => [
    h(
      "dt",
      {},
      keys.split(" ").map((key) => h("kbd", {}, key)),
    ),
    h("dd", {}, does),
  ];
  const group = ([title, rows]) => h("section", {}, h("h3", {}, title), h("dl", {}, rows.map(row)));
  return dialog("Keyboard", (close) => [
    h(".help", {}, Object.entries(HELP).map(group)),
    h(
      "footer",
      {},
      button("Close", () => close()),
    ),
  ]);
}

// A line that can be selected. `name` finds it again once the page is drawn afresh.
export function item(selector, name, onselect, ...children) {
  const onfocusin = ({ currentTarget }) => mark(currentTarget) && onselect?.();
  return h(`${selector}.item`, { tabindex: -1, "data-name": name, onfocusin }, children);
}

function mark(element) {
  if (element === selected()) return false;
  selected()?.setAttribute("tabindex", -1);
  selected()?.removeAttribute("aria-current");
  element.setAttribute("aria-current", true);
  element.tabIndex = 0;
  return true;
}

export const selected = () => document.querySelector(".item[aria-current]");

export const items = () => [...document.querySelectorAll(".item")].filter((element) => element.checkVisibility());

export const named = (name) => items().find((element) => element.dataset.name === name);

export function select(element, { scroll = true } = {}) {
  element?.focus({ preventScroll: true });
  if (scroll) element?.scrollIntoView({ block: "nearest" });
}

export function step(by) {
  const all = items();
  select(all[Math.max(0, all.indexOf(selected()) + by)]);
}

function target(key) {
  const wanted = `button[data-key="${CSS.escape(key)}"]`;
  const line = selected();
  return (
    line?.querySelector(wanted) ??
    line?.closest("section")?.querySelector(`:scope > header ${wanted}`) ??
    document.querySelector(`.shortcuts ${wanted}`)
  );
}

document.addEventListener("keydown", (event) => {
  if (event.target.closest("input, textarea, select, form, dialog") || event.altKey) return;
  let key = event.key;
  if (event.ctrlKey || event.metaKey) key = key.toLowerCase() === "z" ? (event.shiftKey ? "r" : "u") : "";
  if (key === "Enter" && event.target.matches(".item")) key = "e";
  if (key.startsWith("Arrow") && event.target.closest("aside")) return;
  if (key in STEPS) step(STEPS[key]);
  else if (target(key) && !event.repeat) target(key).click();
  else return;
  event.preventDefault();
});
