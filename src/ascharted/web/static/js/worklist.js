// The drafts that wait, the most urgent first, and the charts that are being read.

import { get, post } from "./api.js";
import { button, count, fill, h, toast } from "./dom.js";
import { bar, go } from "./frame.js";
import { item, items, named, select, selected } from "./keys.js";
import { acceptDrops, asCharts, picker, send } from "./uploads.js";

const POLL_MS = 400;
const busy = (job) => job.state === "waiting" || job.state === "working";
const finished = (jobs) => jobs.filter((job) => !busy(job)).length;

function row(place, ...cells) {
  const open = h(
    "td.open",
    {},
    button("Open", () => {}, { key: "e", look: "quiet.icon", tabindex: -1 }),
  );
  const element = item("tr", place, null, cells, open);
  element.addEventListener("click", () => go(place));
  return element;
}

function badges(entry) {
  if (entry.problem) return h("span.badge.critical", {}, "Cannot open");
  if (entry.signed) return h("span.badge.good", {}, "Signed");
  if (!entry.critical && !entry.warnings)
    return h("span.badge", {}, entry.kind === "report" ? "Draft" : "No open flags");
  return [
    entry.critical > 0 && h("span.badge.critical", {}, `${entry.critical} critical`),
    entry.warnings > 0 && h("span.badge.warning", {}, count(entry.warnings, "warning")),
  ];
}

function entryRow(entry) {
  const stay = entry.stay.some(Boolean) && entry.stay.map((day) => day || "?").join(" to ");
  const state = entry.signed ? entry.signer : entry.edited && "In progress";
  const twin = entry.folder.match(/_run-(\d+)$/);
  const detail = [entry.mrn && `MRN ${entry.mrn}`, stay, twin && `run ${twin[1]}`].filter(Boolean).join(" · ");
  return row(
    `${entry.kind}/${entry.id}`,
    h("td.name", {}, h("b", {}, entry.title), h("small", {}, detail)),
    h("td", {}, entry.about, h("small.clipped", {}, entry.problem || (!entry.signed && entry.first_flag))),
    h("td.state", {}, badges(entry), h("small", {}, state)),
  );
}

function noteRow(score, index) {
  const badge =
    score === null ? h("span.badge", {}, "To score") : h("span.badge.good", {}, `${Math.round(score)} of 100`);
  return row(`note/${index + 1}`, h("td.name", {}, h("b", {}, `Note ${index + 1}`)), h("td"), h("td.state", {}, badge));
}

const table = (title, rows) =>
  rows.length > 0 &&
  h(
    "section",
    {},
    h("h2", {}, title, h("span.muted", {}, ` ${rows.length}`)),
    h("table", { "aria-label": title }, h("tbody", {}, rows)),
  );

function jobRow(job) {
  const meter =
    busy(job) &&
    h("progress", {
      "aria-label": job.name,
      max: job.total || 1,
      value: job.state === "waiting" ? 0 : job.done || null,
    });
  const pages = busy(job) && job.total > 1 ? ` (${job.done} of ${job.total})` : "";
  return h(`li.${job.state}`, {}, h("b", {}, job.name), h("span", {}, job.said + pages), meter);
}

export async function worklist(page, _, signal) {
  const lists = h(".lists");
  const progress = h(".jobs", { "aria-live": "polite" });
  let jobs = [];
  let polling = false;

  async function refresh() {
    const { entries, notes } = await get("worklist");
    if (signal.aborted) return;
    const waiting = (kind) => entries.filter((entry) => entry.kind === kind && !entry.signed).map(entryRow);
    const was = selected()?.dataset.name;
    fill(
      lists,
      table("Discharge summaries to review", waiting("summary")),
      table("Scout reports", waiting("report")),
      table("Notes to score", notes.map(noteRow)),
      table("Signed", entries.filter((entry) => entry.signed).map(entryRow)),
    );
    if (!document.querySelector("dialog")) select(named(was) ?? items()[0], { scroll: false });
  }

  async function show(latest) {
    const landed = finished(latest) > finished(jobs);
    const same = JSON.stringify(latest) === JSON.stringify(jobs);
    jobs = latest;
    const clear = !jobs.some(busy) && button("Clear", async () => show(await post("jobs/clear")), { look: "quiet" });
    if (!same) fill(progress, jobs.length > 0 && [h("ul", {}, jobs.map(jobRow)), clear]);
    if (landed) await refresh();
  }

  async function poll() {
    if (polling) return;
    polling = true;
    try {
      await show(await get("jobs"));
      while (jobs.some(busy) && !signal.aborted) {
        await new Promise((resolve) => setTimeout(resolve, POLL_MS));
        await show(await get("jobs"));
      }
    } finally {
      polling = false;
    }
  }

  async function add(files) {
    for (const chart of await asCharts(files)) {
      toast(`Sending ${chart.name}…`);
      try {
        await show(await post(`uploads/${await send(chart.files)}/draft`, { name: chart.name }));
        toast(`${chart.name} is being read.`);
        poll();
      } catch (error) {
        toast(`${chart.name} was not added. ${error.message}`, true);
      }
    }
  }

  const drop = h(
    ".drop.shortcuts",
    {},
    h(
      "p",
      {},
      h("b", {}, "Drop charts here"),
      h("small", {}, "PDF, scans, photos, Word or text. A folder is one chart. Nothing leaves this machine."),
    ),
    picker("Choose files", add, { key: "a" }),
    picker("Choose a folder", add, { folder: true }),
  );
  acceptDrops(page, add);
  fill(
    page,
    bar([h("img", { src: "icon.svg", alt: "", width: 22 }), h("h1", {}, "ascharted")]),
    h("main.worklist", {}, drop, progress, lists),
  );
  await refresh();
  poll();
}
