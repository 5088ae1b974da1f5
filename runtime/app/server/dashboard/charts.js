// Charts of a site's finished runs, which come oldest first.
import { h, number } from "./elements.js";

const width = 440, height = 170, left = 46, top = 10, bottom = 146;
const colours = ["#2563eb", "#d97706", "#16a34a", "#dc2626", "#9333ea", "#0891b2", "#db2777", "#64748b"];

const y = share => bottom - share * (bottom - top);
const slot = runs => (width - left) / Math.max(runs.length, 8);
const x = (runs, i) => left + (i + 0.5) * slot(runs);

function frame(label, runs, scale, marks) {
  const ends = [...new Set([0, runs.length - 1])];
  return h("svg.chart", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    [0, 0.5, 1].map(share => [
      h("line", { x1: left, x2: width, y1: y(share), y2: y(share) }),
      h("text", { x: left - 8, y: y(share) + 4, "text-anchor": "end" }, scale(share))]),
    ends.map(i => h("text", { x: x(runs, i), y: height - 6, "text-anchor": i > 7 ? "end" : "middle" }, `run ${runs[i].number}`)),
    marks);
}

export function itemsChart(runs) {
  const most = Math.max(2, ...runs.map(run => run.items));
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most / 2)));
  const limit = Math.ceil(most / step) * step, bar = slot(runs) * 0.7;
  return frame("Items in each run", runs, share => (share * limit).toLocaleString("en", { notation: "compact" }),
    runs.map((run, i) => {
      const tall = Math.max(2, bottom - y(run.items / limit));
      return h(`rect.${run.outcome}`, { x: x(runs, i) - bar / 2, y: bottom - tall, width: bar, height: tall, rx: Math.min(3, bar / 4) },
        h("title", null, `Run ${run.number}: ${number(run.items)} items`));
    }));
}

/** Draws the fields that have varied most, where there are more than colours. */
export function fillsChart(runs) {
  const label = fill => fill.dataset ? `${fill.dataset}.${fill.name}` : fill.name;
  const shareIn = (run, fill) => fill ? fill.filled / ((run.datasets?.[fill.dataset ?? "items"] ?? run.items) || 1) : 0;
  const names = [...new Set(runs.flatMap(run => run.fills.map(label)))];
  const spread = shares => Math.max(...shares) - Math.min(...shares);
  const fields = names
    .map(name => ({ name, shares: runs.map(run => shareIn(run, run.fills.find(fill => label(fill) === name))) }))
    .sort((a, b) => spread(b.shares) - spread(a.shares)).slice(0, colours.length);
  const lines = fields.map(({ name, shares }, i) => [
    h("polyline", { stroke: colours[i], points: shares.map((share, at) => `${x(runs, at)},${y(share)}`).join(" ") }, h("title", null, name)),
    h("circle", { fill: colours[i], r: 3, cx: x(runs, runs.length - 1), cy: y(shares.at(-1)) })]);
  return [
    frame("Share of items with each field", runs, share => `${share * 100}%`, lines.reverse()),
    h("div.row.legend", null, fields.map(({ name, shares }, i) =>
      h("span", null, h("i", { style: `background: ${colours[i]}` }), `${name} ${Math.floor(shares.at(-1) * 100)}%`)))];
}

export function sparkline(counts) {
  if (counts.length < 2) return null;
  const most = Math.max(1, ...counts);
  return h("svg.spark", { width: 80, height: 20, "aria-hidden": true },
    h("polyline", { points: counts.map((count, i) => `${2 + 76 * i / (counts.length - 1)},${18 - 16 * count / most}`).join(" ") }));
}
