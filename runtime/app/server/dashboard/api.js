// The dashboard uses only the documented API.

export class Refusal extends Error {}

/** Keeps a number's digits where JavaScript would round them. */
const exactly = (_, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && context?.source ? context.source : value;

export async function api(path, method = "GET") {
  const response = await fetch(`/api/${path}`, { method });
  if (response.status === 401) location.reload();
  const body = JSON.parse(await response.text(), exactly);
  if (!response.ok) throw new Refusal(body.error);
  return body;
}

export const sitePath = (name, rest = "", query) =>
  `sites/${encodeURIComponent(name)}${rest}${query ? "?" + new URLSearchParams(query) : ""}`;
