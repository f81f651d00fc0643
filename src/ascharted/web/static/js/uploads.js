// Gathers chosen or dropped files into charts, and sends them. A chart is { name, files: [[path, File]] }.

import { post, request } from "./api.js";
import { button, dialog, footer, h } from "./dom.js";

const visible = ([path]) => !path.split("/").some((part) => part.startsWith("."));

export function picker(label, onfiles, { folder = false, ...options } = {}) {
  const onchange = () => {
    const files = [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);
    input.value = "";
    onfiles(files.filter(visible));
  };
  const input = h("input", { type: "file", multiple: true, webkitdirectory: folder, hidden: true, onchange });
  return [button(label, () => input.click(), options), input];
}

async function walk(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...settle) => entry.file(...settle))]];
  const reader = entry.createReader();
  const found = [];
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length;) {
    for (const child of batch) found.push(...(await walk(child)));
  }
  return found;
}

export function acceptDrops(element, onfiles) {
  element.addEventListener("dragover", (event) =>
    element.classList.toggle("dropping", event.dataTransfer.types.includes("Files")),
  );
  element.addEventListener("dragleave", () => element.classList.remove("dropping"));
  element.addEventListener("drop", async ({ dataTransfer }) => {
    element.classList.remove("dropping");
    const found = [...dataTransfer.items]
      .filter((it) => it.kind === "file")
      .map((it) => (it.webkitGetAsEntry() ? walk(it.webkitGetAsEntry()) : [[it.getAsFile().name, it.getAsFile()]]));
    const files = (await Promise.all(found)).flat().filter(visible);
    if (files.length) await onfiles(files);
  });
}

function grouped(files, depth) {
  const charts = Map.groupBy(files, ([path]) => path.split("/")[depth]);
  const within = ([path, file]) => [
    path
      .split("/")
      .slice(depth + 1)
      .join("/") || file.name,
    file,
  ];
  return [...charts].map(([name, own]) => ({ name, files: own.map(within) }));
}

// Only the clinician knows whether several files are one chart or several, so they are asked.
export async function asCharts(files) {
  const tops = grouped(files, 0);
  const inFolders = files.every(([path]) => path.includes("/"));
  const nested = tops.length === 1 && files.every(([path]) => path.split("/").length > 2);
  const apart = nested ? grouped(files, 1) : tops;
  if (apart.length < 2 || (inFolders && !nested)) return apart;
  const together = nested ? tops : [{ name: `${tops[0].name} and ${tops.length - 1} more`, files }];
  const answer = await dialog("One chart, or several?", (close) => [
    h(
      "p.muted",
      {},
      apart
        .slice(0, 12)
        .map((chart) => chart.name)
        .join(", "),
    ),
    h(
      ".choices",
      {},
      button("One chart", () => close(together)),
      button(`${apart.length} separate charts`, () => close(apart)),
    ),
    footer(close),
  ]);
  return answer ?? [];
}

export async function send(files) {
  const id = await post("uploads");
  for (const [path, file] of files) {
    await request(`uploads/${id}`, { method: "PUT", body: file, headers: { "X-Name": encodeURIComponent(path) } });
  }
  return id;
}
