// Goes from a URL of the practice site to a finished run, with the official client. Its argument is the binary.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command: process.argv[2], args: ["mcp", "."] }));

/**
 * Prints a tool's reply and returns it, or throws if it is an error.
 * @param {string} name
 * @param {Record<string, unknown>} args
 * @returns {Promise<string>}
 */
async function call(name, args) {
  const { content, isError } = await client.callTool({ name, arguments: args });
  if (isError) throw new Error(`${name}: ${content[0].text}`);
  console.log(content[0].text);
  return content[0].text;
}

const { tools } = await client.listTools();
console.log(tools.map((tool) => tool.name).sort().join(" "));
console.log((await client.readResource({ uri: "scrape://docs/lua.md" })).contents[0].text.slice(0, 20));

const url = "http://demo.scrape.test/books/";
const script = "books.lua";
await call("fetch", { url });
const [css] = (await call("suggest", { url, text: "Dracula" })).split("\n");
await call("select", { url, css });
await call("learn", { script, examples: [{ url, item: { title: "Dracula", price: "£15.99" } }] });
await call("check", { script });
await call("run", { script });
await call("why", { script, url });
await call("items", { script, search: "Dracula" });
await client.close();
