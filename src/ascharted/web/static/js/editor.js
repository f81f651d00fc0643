// Editing in place. Enter or leaving the editor saves, and Esc cancels.

import { button, fill, form, h, toast } from "./dom.js";

const STATUSES = {
  new: "New",
  changed: "Changed",
  continued: "Continue unchanged",
  unknown: "Take",
  held: "On hold",
  stopped: "Stopped",
  unaccounted: "Not decided",
};

const box = (label, value = "", placeholder = label) =>
  h("textarea", { "aria-label": label, placeholder, rows: 1, maxlength: 5000, spellcheck: "false" }, value);

const options = (labels, chosen) =>
  Object.entries(labels).map(([value, label]) => h("option", { value, selected: value === chosen }, label));

// Each kind of editor gives its controls, and the edit that they stand for.
export function lineEditor(part, row = {}) {
  const dated = part.includes("date");
  const text = box(
    row.label || (row.id ? "Line" : "New line"),
    row.editable,
    dated ? "2027-01-31, or 31 Jan 2027" : undefined,
  );
  return { controls: [text], edit: () => ({ do: "write", part, id: row.id, text: text.value }) };
}

export function medicineEditor(row = {}) {
  const text = box("Drug and directions", row.editable, "Drug, dose, route, how often, for how long");
  const status = h("select", { "aria-label": "Status" }, options(STATUSES, row.order?.change ?? "new"));
  const reason = box("Reason", row.order?.reason, "Reason (optional)");
  return {
    controls: [text, h(".pair", {}, status, reason)],
    edit: () => ({ do: "prescribe", id: row.id, text: text.value, change: status.value, reason: reason.value }),
  };
}

export function placeEditor(row, sections) {
  const titles = Object.fromEntries(sections.filter((it) => it.takes_lines).map((it) => [it.key, it.title]));
  const status = h("select", { "aria-label": "Status", hidden: true }, options(STATUSES, "unknown"));
  const onchange = () => (status.hidden = part.value !== "medications");
  const part = h("select", { "aria-label": "Place in", onchange }, options(titles, "notes"));
  const text = box("Line", row.editable);
  const kind = () => (status.hidden ? { do: "write", part: part.value } : { do: "prescribe", change: status.value });
  return {
    controls: [h(".pair", {}, part, status), text],
    edit: () => ({ ...kind(), text: text.value, places: row.id }),
    always: true,
  };
}

export function reasonEditor(flag) {
  const reason = box(
    "Reason",
    flag.reason || (flag.severity === "critical" ? "" : "Reviewed"),
    "What was done, or why this is acceptable",
  );
  return { controls: [reason], edit: () => ({ do: "acknowledge", flag: flag.id, reason: reason.value }), always: true };
}

// `save` rejects with the reason why an edit was refused. The editor then stays open, with what was typed.
export class Editor {
  constructor({ controls, edit, always }, save, onclose) {
    Object.assign(this, { edit, save, onclose, always, initial: JSON.stringify(edit()) });
    this.problem = h("p.problem", { role: "alert" });
    const buttons = h(
      ".buttons",
      {},
      h("button.primary", {}, "Save"),
      button("Cancel", () => this.close()),
      this.problem,
    );
    this.element = form(() => this.commit(this.always), controls, buttons);
    this.element.className = "editor";
    this.element.addEventListener("keydown", (event) => this.#onkey(event));
    this.element.addEventListener("focusout", (event) => this.#onleave(event));
    buttons.addEventListener("mousedown", (event) => event.preventDefault());
  }

  get dirty() {
    return JSON.stringify(this.edit()) !== this.initial;
  }

  focus() {
    const first = this.element.querySelector("textarea, select");
    first.focus();
    first.setSelectionRange?.(first.value.length, first.value.length);
    this.element.scrollIntoView({ block: "nearest" });
  }

  #onkey(event) {
    if (event.key === "Escape") this.close();
    else if (event.key === "Enter" && !event.isComposing && !event.target.matches("button")) this.commit(this.always);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  // Looking at the source, or at another window, is part of editing.
  #onleave({ relatedTarget }) {
    const staying = this.element.contains(relatedTarget) || relatedTarget?.closest("aside") || !document.hasFocus();
    if (!staying) setTimeout(() => this.element.contains(document.activeElement) || this.commit());
  }

  // Resolves to whether the editor has closed.
  commit(force = false) {
    if (this.closed || !(this.dirty || force)) return this.saving ?? (this.close(), Promise.resolve(true));
    this.saving ??= this.save(this.edit(), () => this.close())
      .then(() => true)
      .catch((error) => this.#refused(error))
      .finally(() => (this.saving = null));
    return this.saving;
  }

  #refused({ message }) {
    fill(this.problem, message);
    if (!this.element.isConnected) toast(`Your last edit was not saved. ${message}`, true);
    return false;
  }

  close() {
    if (this.closed) return;
    this.closed = true;
    this.onclose();
  }
}
