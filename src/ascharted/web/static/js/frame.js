// What every view shares: the bar at the top, who is reviewing, and light or dark.

import { get, session } from "./api.js";
import { button, dialog, form, h } from "./dom.js";
import { help } from "./keys.js";

const root = document.documentElement;
root.style.colorScheme = sessionStorage.getItem("scheme") ?? "";

function switchScheme() {
  const dark = root.style.colorScheme
    ? root.style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  sessionStorage.setItem("scheme", (root.style.colorScheme = dark ? "light" : "dark"));
}

export function go(place) {
  location.hash = place;
}

function become(name) {
  sessionStorage.setItem("clinician", (session.clinician = name));
}

async function ask(known) {
  const name = h("input", { required: true, maxlength: 200, pattern: ".*\\p{L}.*", placeholder: "Dr A. Lind" });
  const answer = await dialog("Who is reviewing?", (close) =>
    form(
      () => close(name.value.trim()),
      h("p.muted", {}, "What you type and sign is recorded under this name, and new drafts follow your style."),
      known.length > 0 &&
        h(
          ".choices",
          {},
          known.map((who) => button(who, () => close(who))),
        ),
      h("label", {}, "Name", name),
      h("footer", {}, h("button.primary", {}, "Continue")),
    ),
  );
  if (answer) become(answer);
}

export async function identify() {
  while (!session.clinician) {
    const { given, known } = await get("clinicians");
    if (given) become(given);
    else await ask(known);
  }
}

async function changeClinician() {
  await ask((await get("clinicians")).known);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export const back = () => button("‹ Worklist", () => go(""), { key: "w", look: "quiet" });

export function bar(left, ...actions) {
  return h(
    "header.bar.shortcuts",
    {},
    h(".who", {}, left),
    h(".actions", {}, actions),
    h(
      ".settings",
      {},
      button(session.clinician, changeClinician, { look: "quiet.clinician", title: "Change clinician" }),
      button("◐", switchScheme, {
        key: "t",
        look: "quiet.icon",
        "aria-label": "Light or dark",
        title: "Light or dark (t)",
      }),
      button("Keys", help, { key: "?", look: "quiet" }),
    ),
  );
}
