// The other two tabs of the right-hand pane: the patient's pages, and what has changed.

import { get } from "./api.js";
import { button, dialog, fill, footer, h } from "./dom.js";
import { litText } from "./source.js";

function difference({ section, was, now }) {
  return h("li", {}, h("small", {}, section), was && h("del", {}, was), now && h("ins", {}, now));
}

export function changes({ changes: edits, revision, flags }) {
  const raised = flags.filter((flag) => revision.opened.includes(flag.id));
  const settled = flags.filter((flag) => flag.reason);
  const group = (title, rows, none) => [h("h2", {}, title), rows.length ? h("ul", {}, rows) : h("p.muted", {}, none)];
  return h(
    ".panel.changes",
    {},
    revision.cause &&
      group(
        revision.cause,
        [
          ...revision.differences.map(difference),
          ...raised.map((flag) => h("li", {}, h("small", {}, "Flag opened"), flag.text)),
        ],
        "This changed nothing in the draft. Read the pages to be sure that nothing was missed.",
      ),
    group("Edits to the draft", edits.map(difference), "None."),
    group(
      "Flags settled",
      settled.map((flag) => h("li", {}, h("small", {}, flag.text), flag.reason)),
      "None.",
    ),
  );
}

async function move(page, desk) {
  const { entries } = await get("worklist");
  const others = entries.filter((it) => it.kind === "summary" && !it.signed && !it.problem && it.id !== desk.id);
  const to = await dialog(`Move ${page.place} to`, (close) => [
    others.length === 0 && h("p.muted", {}, "There is no other draft. You can leave the page out."),
    h(
      ".choices",
      {},
      others.map((it) => button([it.title, h("small", {}, `${it.mrn} ${it.stay[0]}`)], () => close(it.id))),
    ),
    footer(close),
  ]);
  if (to) await desk.refile(`pages/${page.key}/give`, { to });
}

export function pages(desk) {
  const { signed } = desk.view;
  const own = (page) =>
    h(
      "li",
      {},
      h("p", {}, h("b", {}, page.place), page.scanned && h("span.badge", {}, "Scan"), h("small", {}, page.reason)),
      button("View", () => desk.showPage(page), { "aria-label": `View ${page.place}` }),
      !signed && !page.shared && button("Move", () => move(page, desk), { "aria-label": `Move ${page.place}` }),
      !signed &&
        button("Leave out", () => desk.refile(`pages/${page.key}/give`), { "aria-label": `Leave out ${page.place}` }),
    );
  const loose = (page) =>
    h(
      "li",
      {},
      h(
        "details",
        {},
        h("summary", {}, h("b", {}, page.place), page.excluded ? " was left out" : " names no patient"),
        litText(page.text, []),
      ),
      button("Take in", () => desk.refile(`pages/${page.key}/take`), { "aria-label": `Take in ${page.place}` }),
    );
  const others = h("div", {}, h("p.muted", {}, "Looking…"));
  if (!signed) {
    get(`summaries/${desk.id}/loose`).then(
      (found) => fill(others, found.length ? h("ul", {}, found.map(loose)) : h("p.muted", {}, "None.")),
      (error) => fill(others, h("p.problem", {}, error.message)),
    );
  }
  return h(
    ".panel.pages",
    {},
    h("h2", {}, "Why each page is this patient's"),
    h("ul", {}, desk.view.pages.map(own)),
    !signed && [h("h2", {}, "Pages not used"), others],
  );
}
