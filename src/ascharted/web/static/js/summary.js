// One discharge summary: the draft on the left, and its sources on the right.

import { get, post } from "./api.js";
import { button, count, fill, h, toast } from "./dom.js";
import { Editor } from "./editor.js";
import { amend, openNext, share, sign, verify } from "./finishing.js";
import { flags } from "./flags.js";
import { back, bar } from "./frame.js";
import { items, named, select, selected } from "./keys.js";
import { changes, pages } from "./panels.js";
import { section } from "./sections.js";
import { Leaves, Source } from "./source.js";
import { acceptDrops, picker, send } from "./uploads.js";

class Desk {
  #queue = Promise.resolve();
  #unfolded = new Set();
  #editing = null;
  #tab = "source";
  #drawing = false;

  constructor(page, id, signal) {
    Object.assign(this, { id, signal, leaves: new Leaves(id) });
    this.source = new Source((cite, cites) => this.leaves.draw(cite, cites));
    this.top = h("div");
    this.saved = h("span.saved", { role: "status" });
    this.left = h("main.draft", { "aria-label": "Summary" });
    this.right = h("aside", { "aria-label": "Sources and changes" });
    fill(page, this.top, h(".split", {}, this.left, this.right));
    acceptDrops(page, (files) => this.addLate(files));
    addEventListener("beforeunload", (event) => this.#editing?.editor.dirty && event.preventDefault(), { signal });
  }

  async load() {
    this.draw(await get(`summaries/${this.id}`));
  }

  // Changes go one at a time, each against the draft that the one before left.
  change(path, value, onsaved) {
    const run = async () => {
      fill(this.saved, "Saving…");
      try {
        const view = await post(`summaries/${this.id}/${path}`, value, this.view.hash);
        fill(this.saved, "Saved");
        onsaved?.();
        this.draw(view);
      } catch (error) {
        fill(this.saved, h("span.problem", {}, "Not saved"));
        if (error.stale) await this.load();
        throw error;
      }
    };
    const done = this.#queue.then(run);
    this.#queue = done.catch(() => {});
    return done;
  }

  async edit(edit, onsaved) {
    const known = new Set(this.view.flags.map((flag) => flag.id));
    await this.change("edit", edit, onsaved);
    const raised = this.view.flags.find((flag) => !known.has(flag.id));
    if (raised && !this.#editing) select(named(`flag/${raised.id}`));
    if (raised) toast(`That edit raised a ${raised.severity === "critical" ? "critical " : ""}flag.`);
  }

  async refile(path, value) {
    toast("Drafting again, with your edits kept…");
    await this.change(path, value);
    toast(`${this.view.revision.cause}.`);
    this.showTab("changes");
  }

  async addLate(files) {
    if (this.view.signed) return toast("This summary is signed. Amend it first.", true);
    if (await this.settle()) await this.refile(`late/${await send(files)}`);
  }

  // Saves what is being typed. False if that was refused.
  async settle() {
    const closed = await (this.#editing?.editor.commit() ?? true);
    await this.#queue;
    if (!closed) this.#editing.editor.focus();
    return closed;
  }

  async open(name, kind, { beneath = false } = {}) {
    if (!(await this.settle())) return;
    const onclose = () => {
      const hadFocus = editor.element.contains(document.activeElement);
      const { holder, line } = this.#editing;
      this.#editing = null;
      line?.classList.remove("editing");
      holder.remove();
      if (hadFocus) select(selected(), { scroll: false });
    };
    const editor = new Editor(kind, (edit, onsaved) => this.edit(edit, onsaved), onclose);
    this.#editing = { name, editor, beneath };
    this.#mount();
  }

  // An editor outlives a redrawing, so that nothing typed is lost when the draft changes under it.
  #mount() {
    const { name, editor, beneath } = this.#editing;
    const line = [...this.left.querySelectorAll("[data-name]")].find((element) => element.dataset.name === name);
    const holder = line?.matches("tr") ? h("tr", {}, h("td", { colspan: 4 }, editor.element)) : editor.element;
    if (line?.matches("tr")) line.after(holder);
    else if (line) line.append(holder);
    else this.left.prepend(holder);
    if (!beneath) line?.classList.add("editing");
    Object.assign(this.#editing, { holder, line });
    editor.focus();
  }

  cite(cites, otherwise, reference) {
    if (cites.length) this.source.show(cites.map((it) => ({ ...it, reference })));
    else this.source.say(otherwise);
    if (!this.#drawing && this.#tab !== "source") this.showTab("source");
  }

  showPage({ key, place, reason }) {
    this.cite([{ page: key, place, quote: reason, start: 0, end: 0 }]);
  }

  showTab(chosen) {
    this.#tab = chosen;
    const tab = (name, label, key) =>
      button(label, () => this.showTab(name), { key, look: "tab", "aria-pressed": name === chosen });
    const edits = this.view.changes.length;
    const hadFocus = this.right.contains(document.activeElement);
    const tabs = h(
      "nav.tabs.shortcuts",
      {},
      tab("source", "Source", "o"),
      tab("pages", `Pages ${this.view.pages.length}`, "p"),
      tab("changes", edits ? `Changes ${edits}` : "Changes", "d"),
    );
    const panels = { source: () => this.source.element, pages: () => pages(this), changes: () => changes(this.view) };
    fill(this.right, tabs, panels[chosen]());
    if (hadFocus || (chosen === "pages" && !this.#drawing)) tabs.querySelector('[aria-pressed="true"]').focus();
  }

  fold(name, title, content) {
    const ontoggle = ({ target }) => this.#unfolded[target.open ? "add" : "delete"](name);
    return h(`details.${name}`, { open: this.#unfolded.has(name), ontoggle }, h("summary", {}, title), content);
  }

  #actions() {
    const { signed, can_undo, can_redo } = this.view;
    const out = button("Download", () => share(this), { key: "g" });
    if (signed) {
      return [
        button("Verify", () => verify(this.id)),
        button("Amend", () => amend(this)),
        out,
        button("Next draft", openNext, { key: "n", look: "primary" }),
      ];
    }
    return [
      this.saved,
      button("Undo", () => this.change("undo"), { key: "u", look: "quiet", disabled: !can_undo }),
      button("Redo", () => this.change("redo"), { key: "r", look: "quiet", disabled: !can_redo }),
      picker("Late document", (files) => this.addLate(files), { key: "l" }),
      out,
      button("Sign", () => sign(this), { key: "s", look: "primary" }),
    ];
  }

  draw(view) {
    if (this.signal.aborted) return;
    const [was, at] = [selected()?.dataset.name, items().indexOf(selected())];
    this.view = view;
    this.leaves.pages = view.pages;
    document.documentElement.style.setProperty("--running-head", JSON.stringify(`${view.patient} · ${view.status}`));
    const state = h(`span.badge.${view.signed ? "good" : "warning"}`, {}, view.signed ? "Signed" : "Draft");
    fill(this.top, bar([back(), h("b.patient", { title: view.patient }, view.patient), state], this.#actions()));
    const aside = view.appendix.flatMap((it) => it.rows).length;
    const lines = (texts) => texts.map((text) => h("p", {}, text));
    const body = view.sections.toSorted(
      (a, b) => (b.key === "unplaced" && !view.signed) - (a.key === "unplaced" && !view.signed),
    );
    fill(
      this.left,
      h(
        "hgroup",
        {},
        lines(view.letterhead),
        h("h1", {}, view.title),
        h(view.signed ? "p.signed" : "p.status", {}, view.status),
        lines(view.preface),
      ),
      view.signed && view.learned && h("p.learned", {}, view.learned),
      flags(this),
      body.map((it) => section(it, this)),
      aside > 0 &&
        this.fold(
          "audit",
          `${count(aside, "line")} set aside`,
          view.appendix.map((it) => section(it, this)),
        ),
    );
    this.#drawing = true;
    this.showTab(this.#tab);
    select(named(was) ?? items()[Math.max(0, Math.min(at, items().length - 1))], { scroll: false });
    if (this.#editing) this.#mount();
    this.#drawing = false;
    const cited = [...view.flags, ...view.sections.flatMap((it) => it.rows)].flatMap((it) => it.cites);
    this.leaves.prefetch(
      cited.map((cite) => cite.page),
      this.signal,
    );
  }
}

export const summary = (page, id, signal) => new Desk(page, id, signal).load();
