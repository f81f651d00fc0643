// Scoring a note by hand: the criteria on the left, and the note on the right.

import { get, post } from "./api.js";
import { button, fill, h } from "./dom.js";
import { back, bar, go } from "./frame.js";
import { item, items, select } from "./keys.js";
import { findIn, litText, reveal } from "./source.js";

export async function scoring(page, number, signal) {
  let view = await get(`notes/${number}`);
  const right = h("aside", { "aria-label": "Note and transcript" });

  function show(name, passage) {
    const tab = (shown, label, key) =>
      button(label, () => show(shown, passage), { key, look: "tab", "aria-pressed": shown === name });
    const text = h(
      ".scroller",
      { tabindex: 0 },
      litText(view[name], name === "note" ? findIn(view.note, passage) : []),
    );
    fill(
      right,
      h("nav.tabs.shortcuts", {}, tab("note", "Note", "o"), tab("transcript", "Chart and transcript", "p")),
      text,
    );
    reveal(text);
  }

  function criterion({ text, weight, passage, met }, at) {
    const rate = async (verdict) => {
      view = await post(`notes/${number}`, { criterion: at, met: verdict });
      draw(Math.min(at + 1, view.criteria.length - 1));
    };
    const answer = (label, key, verdict) =>
      button(label, () => rate(verdict), { key, "aria-pressed": met === verdict });
    return item(
      `li.flag.${met === null ? "" : met ? "good" : "critical"}`,
      String(at),
      () => show("note", passage),
      h(".heading", {}, h("b", {}, `Criterion ${at + 1}`), `Weight ${weight}`),
      h("p", {}, text, /^penal/i.test(text) && h("small", {}, "Met means that the note is free of this.")),
      h(".choices", {}, answer("Met", "y", true), answer("Not met", "n", false)),
    );
  }

  function draw(at) {
    if (signal.aborted) return;
    const score = h(
      "span.badge.good",
      { role: "status", hidden: view.score === null },
      `Score ${Math.round(view.score)} of 100`,
    );
    const next = button("Next note", () => go(view.last ? "" : `note/${Number(number) + 1}`), {
      key: "s",
      look: "primary",
    });
    const heading = h(
      "hgroup",
      {},
      h("h1", {}, "Score this note"),
      h("p.muted", {}, "The likeliest passage is lit. It is a pointer, not a verdict."),
    );
    fill(
      page,
      bar([back(), h("b.patient", {}, view.title), score], next),
      h(
        ".split",
        {},
        h("main.draft", {}, heading, h("section.flags", {}, h("ul", {}, view.criteria.map(criterion)))),
        right,
      ),
    );
    select(items()[at]);
  }

  draw(
    Math.max(
      0,
      view.criteria.findIndex(({ met }) => met === null),
    ),
  );
}
