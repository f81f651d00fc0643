// A small plot of one test over the stay.

import { svg } from "./dom.js";

const [WIDTH, HEIGHT, PAD] = [84, 20, 4];

function scale(values, from, to) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return values.map((value) => (high > low ? from + ((value - low) / (high - low)) * (to - from) : (from + to) / 2));
}

export function trend(points) {
  if (points.length < 2) return null;
  const days = points.map(({ day }) => Date.parse(day));
  const byDate = days.every(Number.isFinite) && new Set(days).size === days.length;
  const xs = scale(byDate ? days : [...points.keys()], PAD, WIDTH - PAD);
  const ys = scale(
    points.map(({ value }) => value),
    HEIGHT - PAD,
    PAD,
  );
  const said = points.map(({ day, value }) => (day ? `${value} (${day})` : value)).join(", ");
  return svg(
    "svg",
    { class: "trend", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, width: WIDTH, height: HEIGHT, role: "img" },
    svg("title", {}, `Trend: ${said}`),
    svg("polyline", { points: xs.map((x, at) => `${x},${ys[at]}`).join(" ") }),
    xs.map((cx, at) => svg("circle", { cx, cy: ys[at], r: at === xs.length - 1 ? 2.8 : 1.6 })),
  );
}
