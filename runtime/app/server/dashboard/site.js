// The views of one site.
import { api, Refusal, sitePath } from "./api.js";
import { changesTab, countsOf } from "./changes.js";
import { fillsChart, itemsChart } from "./charts.js";
import { badge, card, duration, empty, h, number, table, when } from "./elements.js";
import { buttons, progress, resumeNote, stateOf } from "./overview.js";

const link = (...parts) => `#/${sitePath(...parts)}`;

const exportFormats = ["csv", "tsv", "xlsx", "jsonl", "json", "sqlite", "parquet"];

async function runsTab(site, query) {
  const shown = Number(query.get("runs")) || 20;
  const [runs, log] = await Promise.all([api(sitePath(site.name, "/runs")), api(sitePath(site.name, "/log"))]);
  const finished = runs.filter(run => run.finished).reverse(), last = site.last_run;
  const figure = (label, value) => h("div", null, h("small", null, label), h("b", null, value));
  const row = run => [
    [h("span.name", null, `Run ${run.number}`), h("small", null, run.trigger)], badge(run.outcome),
    [when(run.ended), h("small", null, `took ${duration(new Date(run.ended) - new Date(run.started))}`)], number(run.pages), number(run.items),
    [...run.problems.map(line => h("div.long", null, line)), ...[...run.warnings, run.changes && countsOf(run.changes), ...run.outputs ?? [run.output]].filter(Boolean).map(line => h("small.long", null, line))]];
  return [
    h("div.card.figures", null, figure("Last run", when(last?.ended)), figure("Next run", site.next_run ? when(site.next_run) : "not planned"),
      figure("Items", last ? number(last.items) : "–"), figure("Failed pages", last ? number(last.failed) : "–")),
    finished.length > 0 && h("div.pair", null, card("Items", itemsChart(finished)), card("Fill rates", fillsChart(finished))),
    runs.length > 0 && table(["Run", "Outcome", "Ended", "Pages", "Items", "Notes"], runs.slice(0, shown).map(row)),
    runs.length > shown && h("div.row.heading.pager", { "data-key": "pager" },
      h("a.button", { href: link(site.name, "", { runs: shown + 100 }) }, "Show older runs"), h("span.faint", null, `${shown} of ${number(runs.length)}`)),
    log.length > 0 && card("Log, newest first", h("pre", null, log.reverse().join("\n")))];
}

async function failuresTab(site) {
  const { failed, failures } = await api(sitePath(site.name, "/status", { limit: 200 }));
  const row = ({ url, reason }) => [
    h("span.long", null, url ?? "the script"), h("span.long", null, reason), url && h("a.button", { href: link(site.name, "/page", { url }) }, "Response")];
  if (failed === 0) return empty("No page has failed in the latest run.");
  return [table(["Page", "Reason", ""], failures.map(row)), failed > failures.length && h("small", null, `The first ${failures.length} of ${number(failed)}.`)];
}

// The frame's sandbox stops a page's scripts and forms, and the server's policy whatever it would load.
async function pageTab(site, query) {
  const page = await api(sitePath(site.name, "/page", { url: query.get("url") }));
  const headers = Object.entries(page.headers ?? {}).map(([name, values]) => `${name}: ${values.join(", ")}`);
  return [
    card(h("span.long", null, page.url), h("p.faint", null, `Status ${page.status}, ${number(page.size)} bytes, fetched `, when(page.fetched_at)),
      h("pre", null, headers.join("\n"))),
    h("div.pair", null, card("Source", h("pre", null, page.body)),
      card("Preview, without scripts or images", h("iframe", { sandbox: "", title: "Preview", srcdoc: page.body })))];
}

async function itemsTab(site, query) {
  const q = query.get("q") ?? "", from = Number(query.get("from") ?? 0);
  const run = query.get("run") ?? "", dataset = query.get("dataset") ?? "";
  const { total, matches, datasets, items, next, last_good } = await api(sitePath(site.name, "/items", { q, run, dataset, from, limit: 50 }));
  const fields = [...new Set(items.flatMap(Object.keys))].slice(0, 40);
  const cell = value => h("div", null, typeof value === "string" || value === undefined ? value : JSON.stringify(value));
  const search = input => {
    input.searched = input.value;
    location.hash = link(site.name, "/items", { q: input.value, run, dataset });
  };
  const onsubmit = event => {
    event.preventDefault();
    search(event.target.q);
  };
  const oninput = ({ target }) => q && !target.value && search(target); // as by Escape
  const exportButton = format => {
    const path = sitePath(site.name, "/export", { format, q, run, dataset });
    const onclick = event => {
      event.preventDefault();
      dispatchEvent(new CustomEvent("export", { detail: { path, name: `${site.name}${dataset && `-${dataset}`}.${format}` } }));
    };
    return h("a.button", { href: `/api/${path}`, download: "", onclick }, format);
  };
  const datasetLink = name => h("a", { href: link(site.name, "/items", { q, run, dataset: name }), "aria-current": name === dataset && "page" }, name || "All datasets");
  return [
    datasets && h("nav.tabs", { "data-key": "datasets", "aria-label": "Datasets" }, ["", ...datasets].map(datasetLink)),
    h("div.row.heading", { "data-key": "search" },
      h("form", { onsubmit }, h("input", { type: "search", name: "q", value: q, oninput, placeholder: `Search ${number(total)} items`, "aria-label": "Search" })),
      h("span.faint", { role: "status" }, matches != null && `${number(matches)} of ${number(total)} items ${q ? "match" : `are in ${dataset}`}`),
      h("div.row.end", null, h("span.faint", null, q ? "Export matches" : "Export"), exportFormats.map(exportButton))),
    last_good && h("p.faint", null, "The latest run is in doubt, so these are the last good run's items. ",
      h("a", { href: link(site.name, "/items", { q, run: "latest" }) }, "Show the latest run's")),
    items.length ? table(fields, items.map(item => fields.map(field => cell(Object.hasOwn(item, field) ? item[field] : undefined))), { tag: "table.data" })
      : empty(q ? "No item holds that text." : "The latest run has no items."),
    h("div.row.pager", { "data-key": "pager" }, from > 0 && h("a.button", { href: link(site.name, "/items", { q, run, dataset }), "data-key": "first" }, "First"),
      next != null && h("a.button", { href: link(site.name, "/items", { q, run, dataset, from: next }), "data-key": "next" }, "Next"))];
}

const tabs = new Map([["", runsTab], ["items", itemsTab], ["changes", changesTab], ["failures", failuresTab], ["page", pageTab]]);

/** The tabs that read the site's stores are made again only when a run has got further. */
let kept = {};

async function content(site, tab, query) {
  const key = JSON.stringify([location.hash, site.last_run?.number, site.state, tab !== "page" && site.progress && Math.floor(Date.now() / 5000)]);
  if (tab !== "" && kept.key === key) return null;
  let view;
  try {
    view = await (tabs.get(tab) ?? runsTab)(site, query);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    view = empty(error.message);
  }
  kept = { key };
  return [view];
}

/** Returns the heading, and the tab's content or null where that is as it was. */
export async function siteView(name, tab, query, isNew) {
  const site = await api(sitePath(name));
  if (isNew) kept = {};
  const tabLink = (own, label) => h("a", { href: link(name, own && `/${own}`), "aria-current": own === tab.replace("page", "failures") && "page" }, label);
  return [[
    h("div.row.heading", null, h("h1", null, name), badge(stateOf(site)), h("span.faint", null, [site.script, site.schedule].filter(Boolean).join(" · ")), buttons(site)),
    resumeNote(site),
    site.error && h("section.card.fault", null, h("h2", null, "The script does not load"), h("pre", null, site.error)),
    site.progress && card(["Running for ", duration(Date.now() - new Date(site.progress.started))], progress(site.progress)),
    h("nav.tabs", null, tabLink("", "Runs"), tabLink("items", "Items"), (site.is_monitor || tab === "changes") && tabLink("changes", "Changes"), tabLink("failures", "Failed pages")),
  ], await content(site, tab, query)];
}
