export async function api(path, options) {
  const reply = await fetch("/api/" + path, { ...options, headers: { Authorization: "Bearer " + localStorage.getItem("token") } });
  if (!reply.ok) throw new Error(reply.statusText);
  return reply.json();
}
