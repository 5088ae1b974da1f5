// Chooses the view by the address, and keeps it current.
import { api, Refusal } from "./api.js";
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

async function refresh() {
  const turn = ++latest, address = location.hash, isNew = address !== shown;
  try {
    const [heading, content] = await view(isNew);
    if (address !== location.hash || (turn !== latest && !content)) return;
    if (isNew) lower.replaceChildren();
    patch(upper, h("div", null, heading));
    if (content) patch(lower, h("div", null, content));
    shown = address;
    tell("");
  } catch (error) {
    tell(`The server does not answer (${error.message}). Trying again…`);
  }
}

addEventListener("hashchange", refresh);
addEventListener("sitecommand", async ({ detail: path }) => {
  await api(path, "POST").catch(error => tell(error.message, 5000));
  refresh();
});
for (;;) {
  if (!document.hidden || shown === null) await refresh();
  await new Promise(resume => setTimeout(resume, 1000));
}
