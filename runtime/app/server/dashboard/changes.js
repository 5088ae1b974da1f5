// What a site's runs have added, changed and removed.
import { api, sitePath } from "./api.js";
import { empty, h, number, table, when } from "./elements.js";

/**
 * @typedef {{ change: string, dataset: string, key: Object, before?: Object, after?: Object }} Change
 * @typedef {{ added: number, changed: number, removed: number, withheld: number, first?: boolean, items?: Change[] }} Changes
 */

/**
 * @param {Changes} changes
 * @returns {string}
 */
export const countsOf = ({ added, changed, removed }) => `${number(added)} added, ${number(changed)} changed, ${number(removed)} removed`;

/**
 * @param {*} value any that JSON has
 * @returns {string}
 */
const shown = value => typeof value === "string" ? value : value === null ? "(none)" : JSON.stringify(value);

/**
 * @param {Change} item
 * @returns {Array<*>} its cells
 */
function row({ change, dataset, key, before, after }) {
  const field = name => h("div.long", null, h("span.faint", null, `${name} `),
    before && after ? [h("del", null, shown(before[name])), " → ", h("ins", null, shown(after[name]))] : shown((after ?? before)[name]));
  return [
    h(`span.badge.${change}`, null, change),
    [h("span.long", null, Object.values(key).map(shown).join(", ")), dataset !== "items" && h("small", null, dataset)],
    Object.keys(after ?? before).map(field)];
}

/**
 * @param {{ name: string }} site
 * @returns {Promise<*>} the latest runs that have found any, newest first
 */
export async function changesTab(site) {
  const compared = (await api(sitePath(site.name, "/runs"))).filter(run => run.changes);
  const listed = compared.filter(run => run.changes.items?.length);
  if (compared.length === 0) return empty("No run has been compared yet. Add changed = true and a key to the script's site { }.");
  const section = ({ number: run, ended, changes }) => {
    const more = changes.added + changes.changed + changes.removed - changes.items.length;
    return h("section", { "data-key": run },
      h("div.row.heading", null, h("h2", null, `Run ${run}`), when(ended), h("span.faint", null, changes.first ? `the first, with ${number(changes.added)} items` : countsOf(changes))),
      table(["Change", "Item", "Values"], changes.items.map(row)),
      more > 0 && h("p.faint", null, `And ${number(more)} more, which are in the run's output.`));
  };
  return [compared[0] !== listed[0] && h("p.faint", null, `Run ${compared[0].number} has found no change.`), listed.map(section)];
}
