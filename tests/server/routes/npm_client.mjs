// Plays a seat to the end with the official npm client, and prints what it saw. Usage: node npm_client.mjs MCP_URL
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const client = new Client({ name: "test", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2])));
const call = async (name, input = {}) => (await client.callTool({ name, arguments: input })).structuredContent;

const { tools } = await client.listTools();
let view = await call("wait_for_turn");
while (!view.done) {
  const move = { action: view.legal_actions.at(-1), expected_revision: view.revision, rationale: "from node" };
  view = view.your_turn ? await call("take_action", move) : await call("wait_for_turn");
  if (!view.ok) throw new Error(view.error.message);
}
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), returns: view.returns }));
await client.close();
