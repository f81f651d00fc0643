// The sections of the summary.

import { button, h, once, svg, toast } from "./dom.js";
import { lineEditor, medicineEditor, placeEditor } from "./editor.js";
import { item } from "./keys.js";
import { trend } from "./trend.js";

const MARKER = /(\[(?:MISSING|PENDING) — [A-Z ]+\]|\[CHECK AGAINST THE SCAN\])/;
const ORDERED = ["hospital_course", "secondary_diagnoses", "procedures", "results", "follow_up", "advice", "notes"];
const ICONS = {
  "<": "M8 13V3M4 7l4-4 4 4",
  ">": "M8 3v10M4 9l4 4 4-4",
  e: "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
  x: "M4 4l8 8M12 4l-8 8",
};
const icon = (d) =>
  svg("svg", { viewBox: "0 0 16 16", width: 15, height: 15, "aria-hidden": true }, svg("path", { d }));

export async function copy(text, what) {
  await navigator.clipboard.writeText(text);
  toast(`${what} copied.`);
}

const marked = (text) =>
  text
    .split(MARKER)
    .map((part, at) => (at % 2 ? h(part.startsWith("[PENDING") ? "mark.pending" : "mark", {}, part) : part));

const words = (row) => [marked(row.text), row.author && h("span.author", {}, row.author)];

function editorFor(row, desk) {
  if (row.part === "unplaced") return placeEditor(row, desk.view.sections);
  return row.part === "medications" ? medicineEditor(row) : lineEditor(row.part, row);
}

function tools(row, name, desk) {
  if (!row.part) return null;
  const { part, id } = row;
  const edit = () => desk.open(name, editorFor(row, desk));
  const remove = once(async () => {
    await desk.edit({ do: "remove", part, id });
    toast(`Taken out: “${row.editable}”. Press u to undo.`);
  });
  const asked = (...buttons) => h("span.asked", {}, buttons);
  if (!id) return asked(button("Fill in", edit, { key: "e" }));
  if (part === "unplaced") return asked(button("Place", edit, { key: "e" }), button("Dismiss", remove, { key: "x" }));
  const tool = (label, key, act) =>
    button(icon(ICONS[key]), act, { key, look: "quiet.icon", "aria-label": label, title: `${label} (${key})` });
  const shift = (by) => () => desk.edit({ do: "shift", part, id, by });
  return [
    row.unconfirmed && asked(button("It matches", () => desk.edit({ do: "confirm", part, id }), { key: "v" })),
    h(
      ".tools",
      {},
      ORDERED.includes(part) && [tool("Move up", "<", shift(-1)), tool("Move down", ">", shift(1))],
      tool("Edit", "e", edit),
      tool("Remove", "x", remove),
    ),
  ];
}

function line(selector, row, section, desk, cells) {
  const name = `${section.key}/${row.part}/${row.id ?? row.label}`;
  const why = row.author
    ? `Entered by ${row.author}. It is not from the chart.`
    : row.id || row.part
      ? "Nothing was found in the chart for this line."
      : "This line quotes nothing.";
  const element = item(`${selector}.${row.tone}`, name, () => desk.cite(row.cites, why), cells(tools(row, name, desk)));
  element.addEventListener(
    "dblclick",
    ({ target }) => target.closest("form, button") || element.querySelector('[data-key="e"]')?.click(),
  );
  return element;
}

function list(section, desk) {
  const entry = (row) =>
    line(ORDERED.includes(row.part) ? "li.ordered" : "li", row, section, desk, (buttons) => [
      row.label && h("span.label", {}, row.label),
      h("span.text", {}, words(row), row.note && h("small", {}, marked(row.note))),
      section.key === "results" && h("span.plot", {}, trend(row.trend)),
      buttons,
    ]);
  return [...Map.groupBy(section.rows, (row) => row.group)].map(([group, rows]) => [
    group && h("h3", {}, group),
    h("ul", {}, rows.map(entry)),
  ]);
}

function medicines(section, desk) {
  const entry = (row) => {
    const { change, before, reason } = row.order ?? {};
    const remark = reason
      ? `Reason: ${reason}`
      : row.order
        ? ["changed", "held", "stopped"].includes(change) && "No reason charted"
        : row.note;
    const state = {
      held: "Do not take for now ",
      stopped: "Do not take ",
      unaccounted: "Not in the discharge orders ",
    }[change];
    return line("tr", row, section, desk, (buttons) => [
      h("th", { scope: "row" }, row.label),
      h("td.before", {}, before || (change === "unknown" ? "Not known" : "–")),
      h("td", {}, row.tag && h(`span.badge.${row.tone}`, { title: row.group }, row.tag)),
      h("td.text", {}, state && h("b", {}, state), words(row), remark && h("small", {}, remark), buttons),
    ]);
  };
  const heads = ["Drug", "Before admission", "Status", "At discharge"].map((title) => h("th", { scope: "col" }, title));
  return h("table", {}, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, section.rows.map(entry)));
}

export function section(it, desk) {
  if (!it.rows.length && !it.takes_lines) return null;
  const name = `add/${it.key}`;
  const add = () => desk.open(name, it.key === "medications" ? medicineEditor() : lineEditor(it.key));
  const { patient, status, signed } = desk.view;
  const heading = signed ? patient : `${status}\n${patient}`;
  return h(
    `section.${it.layout}.${it.rows.length ? "" : "bare"}`,
    { "aria-label": it.title, "data-section": it.key },
    h(
      "header",
      {},
      h("h2", {}, it.title),
      it.takes_lines && button("Add", add, { key: "a", look: "quiet", "aria-label": `Add to ${it.title}` }),
      it.rows.length > 0 &&
        button("Copy", () => copy(`${heading}\n\n${it.text}`, it.title), {
          key: "c",
          look: "quiet",
          "aria-label": `Copy ${it.title}`,
        }),
    ),
    it.key === "medications" ? medicines(it, desk) : list(it, desk),
    it.takes_lines &&
      (it.rows.length
        ? h(".slot", { "data-name": name })
        : item(".slot", name, () => desk.cite([], "Nothing here yet."), h("span.muted", {}, "None"))),
  );
}
