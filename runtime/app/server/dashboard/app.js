// Chooses the view by the address, and keeps it current.
import { api, download, Refusal, sitePath } from "./api.js";
import { empty, h, patch } from "./elements.js";
import { hostsView, sitesView } from "./overview.js";
import { siteView } from "./site.js";

const notice = document.getElementById("notice");
const upper = h("div"), lower = h("div");
document.getElementById("view").replaceChildren(upper, lower);

let shown = null, latest = 0, noticeUntil = 0;

function tell(text, milliseconds = 0) {
  if (text || Date.now() > noticeUntil) Object.assign(notice, { textContent: text, hidden: !text });
  if (text) noticeUntil = Date.now() + milliseconds;
}

async function view(isNew) {
  const [path, query] = location.hash.slice(2).split("?");
  const [section, name, tab = ""] = path.split("/").map(decodeURIComponent);
  document.title = [name ?? (section === "hosts" ? "Hosts" : "Sites"), "scrape"].join(" · ");
  for (const own of ["sites", "hosts"]) document.getElementById(`to-${own}`).ariaCurrent = own === (section || "sites") ? "page" : null;
  try {
    if (name) return await siteView(name, tab, new URLSearchParams(query), isNew);
    return [await (section === "hosts" ? hostsView() : sitesView()), []];
  } catch (error) {
    if (error instanceof Refusal) return [empty(error.message), []];
    throw error;
  }
}

/**
 * Makes the inputs follow a new address, and keeps the focus near an element that has gone.
 * @param {Element | null} focused
 */
function settle(focused) {
  for (const input of lower.querySelectorAll("input")) {
    if (input.searched !== input.defaultValue) input.value = input.defaultValue; // else the user may have typed on
    input.searched = null;
  }
  if (focused && !focused.isConnected) (lower.querySelector(".pager a") ?? document.getElementById("view")).focus({ preventScroll: true });
}

async function refresh() {
  const turn = ++latest, address = location.hash, isNew = address !== shown;
  try {
    const [heading, content] = await view(isNew);
    if (address !== location.hash || (turn !== latest && !content)) return;
    const focused = document.activeElement;
    if (address.split("?")[0] !== shown?.split("?")[0]) lower.replaceChildren();
    patch(upper, h("div", null, heading));
    if (content) patch(lower, h("div", null, content));
    if (isNew) settle(focused);
    shown = address;
    tell("");
  } catch (error) {
    tell(`The server does not answer (${error.message}). Trying again…`);
  }
}

addEventListener("hashchange", refresh);
// A command changes its button, so the second click of a double click would give the opposite one.
let lastCommand = { site: null, at: 0 };
addEventListener("sitecommand", async ({ detail: { site, command } }) => {
  if (site === lastCommand.site && performance.now() - lastCommand.at < 600) return;
  lastCommand = { site, at: performance.now() };
  await api(sitePath(site, `/${command}`), "POST").catch(error => tell(error.message, 5000));
  refresh();
});
addEventListener("export", ({ detail: { path, name } }) =>
  download(path, name).catch(error => tell(`The export has failed: ${error.message}`, 15_000)));
for (;;) {
  if (!document.hidden || shown === null) await refresh();
  await new Promise(resume => setTimeout(resume, 1000));
}
