// Shows the view that the address names.

import { fill, h, toast } from "./dom.js";
import { back, bar, identify } from "./frame.js";
import { report } from "./report.js";
import { scoring } from "./scoring.js";
import { summary } from "./summary.js";
import { worklist } from "./worklist.js";

const VIEWS = new Map(Object.entries({ summary, report, note: scoring }));
let leaving = new AbortController();

// Each view draws in an element of its own, so a late answer for one patient cannot land on another's page.
async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [name, id] = location.hash.slice(1).split("/");
  const page = h(".view");
  fill(document.getElementById("app"), page);
  fill(document.getElementById("toast"));
  document.documentElement.style.removeProperty("--running-head");
  try {
    await identify();
    await (VIEWS.get(name) ?? worklist)(page, encodeURIComponent(id), signal);
  } catch (error) {
    fill(page, bar(back()), h("main.empty", { role: "alert" }, error.message));
  }
}

addEventListener("hashchange", route);
addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, true));
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
route();
