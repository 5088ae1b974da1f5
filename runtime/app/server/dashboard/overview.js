// The views of the whole server, and the parts that a site's own views share with them.
import { api, sitePath } from "./api.js";
import { sparkline } from "./charts.js";
import { badge, empty, h, number, table, when } from "./elements.js";

export const stateOf = site => site.state === "idle" ? site.last_run?.outcome ?? "idle" : site.state;

export function buttons(site) {
  const button = (tag, command, label) => h(tag, {
    "data-command": command, "data-key": command === "stop" ? "run" : command,
    onclick: event => event.detail < 2 && dispatchEvent(new CustomEvent("sitecommand", { detail: { site: site.name, command } })),
  }, label);
  if (site.state === "running" || site.state === "waiting") return h("div.row.end", null, button("button", "stop", "Stop"));
  if (site.state === "broken") return null;
  return h("div.row.end", null,
    site.last_run?.failed > 0 && button("button", "retry", "Retry failed"),
    site.can_accept && button("button", "accept", "Accept as normal"),
    button("button.primary", "run", site.last_run && !site.last_run.finished && site.last_run.pages > 0 ? "Resume" : "Run"));
}

/**
 * @param {{ starts_over?: boolean }} site
 * @returns {Element | undefined} what a resume does after an edit
 */
export const resumeNote = site =>
  site.starts_over && h("small.long", null, "The script was edited, so the stopped run starts over, on the pages that it has fetched.");

export function progress({ pages, queued, failed, items, rate, waiting }) {
  return [
    h("progress", { max: pages + queued || 1, value: pages }),
    h("small", null, `${number(pages)} of ${number(pages + queued)} pages, ${number(items)} items`,
      failed > 0 && `, ${number(failed)} failed`, `; ${waiting ?? rate.toFixed(1) + " a second"}`)];
}

export async function sitesView() {
  const sites = await api("sites");
  const troubled = sites.filter(site => ["broken", "failed", "missed_expect", "drifted"].includes(stateOf(site))).length;
  const row = site => [
    [h("a.name", { href: `#/${sitePath(site.name)}` }, site.name), h("small", null, site.schedule ?? "no schedule")],
    [badge(stateOf(site)), site.progress && progress(site.progress), site.error && h("small.long", null, site.error.split("\n")[0]), resumeNote(site)],
    when(site.last_run?.ended),
    site.last_run && [h("div", null, number(site.last_run.items)), sparkline(site.recent_items)],
    site.next_run && when(site.next_run),
    buttons(site)];
  return [
    h("div.row.heading", null, h("h1", null, "Sites"), h("span.faint", null, troubled > 0 && `${troubled} of ${sites.length} in trouble`)),
    sites.length ? table(["Site", "State", "Last run", "Items", "Next run", ""], sites.map(row), { keys: sites.map(site => site.name) })
      : empty("The folder has no script yet. Save one there, and it appears here.")];
}

export async function hostsView() {
  const hosts = await api("hosts");
  const row = host => [
    h("span.name", null, host.host), badge(host.breaker), when(host.last_request), number(host.active),
    host.waiting_until ? [when(host.waiting_until), h("small", null, host.waiting_for)] : "now", host.last_failure];
  return [
    h("div.row.heading", null, h("h1", null, "Hosts"), h("span.faint", null, "All sites share each host's delay and breaker.")),
    hosts.length ? table(["Host", "Breaker", "Last request", "In flight", "Ready", "Last failure"], hosts.map(row))
      : empty("No host has been asked since the server started.")];
}
