// The flags, which come before all else.

import { button, capital, count, h, once } from "./dom.js";
import { reasonEditor } from "./editor.js";
import { item, items, select, selected } from "./keys.js";

export const isOpen = (flag) => !flag.reason && flag.severity !== "info";

function next(selector) {
  const all = items();
  const open = all.filter((element) => element.matches(selector));
  select(open.find((element) => all.indexOf(element) > all.indexOf(selected())) ?? open[0]);
}

function card(flag, desk) {
  const name = `flag/${flag.id}`;
  const choice = (option, at) =>
    button(
      [option.text, option.cites[0] && h("small", {}, option.cites[0].place)],
      once(() => desk.edit({ do: "choose", flag: flag.id, choice: at })),
      { key: String(at + 1) },
    );
  const acknowledge = () => desk.open(name, reasonEditor(flag), { beneath: true });
  const reopen = () => desk.edit({ do: "acknowledge", flag: flag.id, reason: "" });
  const tools = flag.reason
    ? [button("Change reason", acknowledge, { key: "e" }), button("Reopen", reopen, { key: "x" })]
    : button("Acknowledge", acknowledge, { key: "e" });
  return item(
    `li.flag.${flag.severity}.${flag.reason ? "settled" : isOpen(flag) ? "open" : ""}`,
    name,
    () =>
      desk.cite(
        flag.cites,
        "This flag is about something that the chart lacks, so there is nothing to quote.",
        flag.reference,
      ),
    h(
      ".heading",
      {},
      h("b", {}, { critical: "Critical", warning: "Warning", info: "Note" }[flag.severity]),
      capital(flag.kind.replace("critical_", "")),
      !flag.reason &&
        desk.view.revision.opened.includes(flag.id) &&
        h("span.badge.info", {}, "Since the chart changed"),
      !desk.view.signed && h(".always", {}, tools),
    ),
    h("p", {}, flag.text),
    flag.reason && h("p.reason", {}, flag.reason),
    flag.choices.length > 0 && h(".choices", {}, flag.choices.map(choice)),
  );
}

export function flags(desk) {
  const { flags: all, signed } = desk.view;
  const settled = all.filter((flag) => flag.reason || signed);
  const raised = all.filter((flag) => !settled.includes(flag));
  const open = raised.filter(isOpen).length;
  const gaps = desk.view.sections
    .flatMap((it) => it.rows)
    .filter((row) => row.part && (!row.id || row.unconfirmed || row.part === "unplaced")).length;
  const list = (chosen) =>
    h(
      "ul",
      {},
      chosen.map((flag) => card(flag, desk)),
    );
  return h(
    "section.flags",
    { "aria-label": "Flags" },
    !signed &&
      h(
        "header.shortcuts",
        {},
        h("h2", {}, "Flags"),
        open ? h("span.muted", {}, `${open} open`) : h("span.badge.good", {}, "None open"),
        h("span.spacer"),
        gaps > 0 && button(`${gaps} to fill in or check`, () => next(":has(.asked)"), { key: "m", look: "quiet" }),
        open > 0 && button("Next flag", () => next(".flag.open"), { key: "f", look: "quiet" }),
      ),
    list(raised),
    settled.length > 0 &&
      desk.fold(
        "settled",
        signed ? `${count(all.length, "flag")} at signing` : `${settled.length} settled`,
        list(settled),
      ),
  );
}
