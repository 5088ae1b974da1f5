// The dashboard uses only the documented API.

export class Refusal extends Error {}

/** Keeps a number's digits where JavaScript would round them. */
const exactly = (_, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source ? context.source : value;

/**
 * Sends a request, and throws a Refusal with the server's reason.
 * @param {string} path below /api/
 * @param {string} method
 * @returns {Promise<Response>}
 */
async function send(path, method) {
  const response = await fetch(`/api/${path}`, { method });
  if (response.status === 401) location.reload();
  if (!response.ok) throw new Refusal((await response.json()).error);
  return response;
}

export const api = async (path, method = "GET") => JSON.parse(await (await send(path, method)).text(), exactly);

/**
 * Saves an answer as a file. A plain link would not show a refusal.
 * @param {string} path below /api/
 * @param {string} name the file's
 */
export async function download(path, name) {
  const href = URL.createObjectURL(await (await send(path, "GET")).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const sitePath = (name, rest = "", query) =>
  `sites/${encodeURIComponent(name)}${rest}${query ? "?" + new URLSearchParams(query) : ""}`;
