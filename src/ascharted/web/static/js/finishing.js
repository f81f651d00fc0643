// Signing, and what follows it.

import { get, request, session } from "./api.js";
import { button, count, dialog, footer, form, h, toast } from "./dom.js";
import { isOpen } from "./flags.js";
import { go } from "./frame.js";
import { named, select } from "./keys.js";
import { copy } from "./sections.js";

const FORMATS = { pdf: ["PDF", "pdf"], docx: ["Word", "docx"], fhir: ["FHIR", "fhir.json"] };

function leftOver({ flags, sections }) {
  const rows = sections.flatMap((section) => section.rows);
  return [
    [flags.filter(isOpen).length, "warning", "will stay in the signed copy"],
    [rows.filter((row) => row.text.includes("[MISSING")).length, "line", "marked as missing"],
    [rows.filter((row) => row.unconfirmed).length, "reading", "not checked against the scan"],
    [rows.filter((row) => row.part === "unplaced").length, "line", "from the chart not placed"],
  ].flatMap(([number, noun, rest]) => (number ? [`${count(number, noun)} ${rest}`] : []));
}

export function confirmSigning(what, ...content) {
  return dialog(`Sign as ${session.clinician}`, (close) => {
    const element = form(() => close(true), h("p", {}, h("b", {}, what)), content, footer(close, "Sign"));
    element.querySelector("input, .primary").autofocus = true;
    return element;
  });
}

export async function sign(desk) {
  if (!(await desk.settle())) return;
  const { view } = desk;
  const critical = view.flags.filter((flag) => isOpen(flag) && flag.severity === "critical");
  if (critical.length) {
    select(named(`flag/${critical[0].id}`));
    return toast(`Before you sign, settle ${count(critical.length, "critical flag")}.`, true);
  }
  const reason = h("input", { required: true, maxlength: 5000 });
  const left = leftOver(view);
  const agreed = await confirmSigning(
    view.patient,
    left.length
      ? h(
          "ul.left",
          {},
          left.map((text) => h("li", {}, text)),
        )
      : h("p.muted", {}, "Nothing is left open."),
    view.amending && h("label", {}, "Why was it amended?", reason),
    h("p.muted", {}, "Your name and the time are bound to this text and its sources."),
  );
  if (!agreed) return;
  await desk.change("sign", { reason: reason.value });
  desk.left.scrollTo(0, 0);
}

export async function openNext() {
  const { entries } = await get("worklist");
  const next = entries.find((entry) => entry.kind === "summary" && !entry.signed && !entry.problem);
  go(next ? `summary/${next.id}` : "");
}

export async function verify(id) {
  const { problems, seal } = await get(`verify/${id}`);
  return dialog(problems.length ? "Not as it was signed" : "Verified", (close) => [
    problems.length
      ? h(
          "ul.left",
          {},
          problems.map((text) => h("li", {}, text)),
        )
      : h("p", {}, "The signed files and their sources are unchanged."),
    seal && h("p.muted", {}, "Seal ", h("code", {}, seal)),
    h(
      "footer",
      {},
      button("Close", () => close()),
    ),
  ]);
}

export async function amend(desk) {
  const agreed = await dialog("Amend this summary?", (close) =>
    form(
      () => close(true),
      h("p.muted", {}, "The signed version is kept, and a new numbered draft is opened."),
      footer(close, "Amend"),
    ),
  );
  if (agreed) await desk.change("amend");
}

async function download(desk, format) {
  const file = await (await request(`summaries/${desk.id}/export/${format}`)).blob();
  const href = URL.createObjectURL(file);
  h("a", { href, download: `summary${desk.view.signed ? "" : ".draft"}.${FORMATS[format][1]}` }).click();
  URL.revokeObjectURL(href);
}

export async function share(desk) {
  if (!(await desk.settle())) return;
  const ways = [
    ...Object.entries(FORMATS).map(([format, [label]]) => [`Download ${label}`, () => download(desk, format)]),
    ["Copy all as text", () => copy(desk.view.text, "Summary")],
    ["Print", () => print()],
  ];
  const chosen = await dialog("Download, copy or print", (close) => [
    h(
      ".choices",
      {},
      ways.map(([label, act]) => button(label, () => close(act))),
    ),
    footer(close),
  ]);
  await chosen?.();
}
