// The server holds all that is taught. These are its answers.

/** @typedef {{ id: number, url: string, detail: boolean, ready: boolean, fault?: string, empty: boolean }} Page */
/** @typedef {{ undo: boolean, redo: boolean, file: string }} Steps */
/** @typedef {"field" | "link" | "next"} Role */
/** @typedef {{ role: Role, name: string, detail: boolean, many: boolean, trust: string, weak: boolean, lit: number[], rejected: number[] }} Mark */
/** @typedef {Steps & { script: string, marks: Mark[], columns: string[], items: { page: number, cells: string[] }[] }} Scraper */
/** @typedef {{ type: string, first: number, last: number, text: string }} Entity */
/** @typedef {Steps & { types: string[], entities: Entity[] }} Entities */
/** @typedef {{ pages: Page[], loading: boolean, saved: boolean, lesson: Scraper | Entities }} State */

/**
 * What a view may do.
 * @typedef {object} Host
 * @property {<T>(action: string, body: object) => Promise<T | undefined>} send a request on the shown page; a refusal is shown
 * @property {(action: string, body: object) => Promise<boolean>} change sends, draws, and reports whether it was taken
 * @property {(page: number) => void} show
 * @property {() => void} draw
 */

/**
 * Sends a request, and throws the server's reason for a refusal.
 * @template T
 * @param {string} path below /api/
 * @param {object} [body] makes it a POST
 * @returns {Promise<T>}
 */
export async function api(path, body) {
  const response = await fetch(`/api/${path}`, body && { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Error("scrape teach has ended. Start it again to go on.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
