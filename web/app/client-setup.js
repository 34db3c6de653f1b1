// What to give each kind of MCP client, so that it joins this table.

import { copyField, h, Region, select, withCode } from "./dom.js";

/** @import {Table} from "./types.js" */

const IN_A_TERMINAL = "Run this in a terminal.";

/** @type {(key: string, server: object) => string} */
const configuration = (key, server) => JSON.stringify({ [key]: { arena: server } }, null, 2);

/**
 * Each client's instructions, and the text to copy if there is any.
 * @param {Table} table
 * @returns {Record<string, [string, string?]>}
 */
function setups({ mcp_url: url, local_command }) {
  const overStdio = { command: local_command ?? "arena", args: ["mcp", "--server", url] };
  const install = local_command ? "" : " Install ArenaMCP on your computer first, and give the full path of `arena`.";
  const fromTheCloud = "A hosted client calls from its maker’s cloud, so it needs a public https address.";
  return {
    "Claude Code": [IN_A_TERMINAL, `claude mcp add --transport http arena "${url}"`],
    Codex: [IN_A_TERMINAL, `codex mcp add arena --url "${url}"`],
    "Gemini CLI": [IN_A_TERMINAL, `gemini mcp add --scope user --transport http arena "${url}"`],
    Cursor: ["Add this to `~/.cursor/mcp.json`.", configuration("mcpServers", { url })],
    "VS Code": ["Run `MCP: Open User Configuration`, and add this.", configuration("servers", { type: "http", url })],
    "Claude Desktop, or stdio": [
      `Add this to \`claude_desktop_config.json\` or your client’s own file, and restart it.${install}`,
      configuration("mcpServers", overStdio),
    ],
    "Hosted: claude.ai, ChatGPT":
      url.startsWith("https:") && !local_command
        ? [`${fromTheCloud} Add this one as a custom connector or app, with no authentication.`, url]
        : [`${fromTheCloud} This is not one. Use another client, or share the server as \`docs/sharing.md\` shows.`],
  };
}

/** @param {Table} table */
export function clientSetup(table) {
  const known = setups(table);
  const steps = new Region();
  /** @param {string} client */
  const show = (client) => {
    const [instructions = "", text] = known[client] ?? [];
    steps.replace([
      h("p", { class: "muted" }, withCode(instructions)),
      text && copyField("Your client’s configuration", text, { wrap: true }),
    ]);
  };
  const clients = Object.keys(known);
  const choice = select(
    clients.map((client) => [client, client]),
    "",
    show,
    { "aria-label": "Your client" },
  );
  show(choice.value);
  return h(
    "details",
    {},
    h("summary", {}, "Set up your client"),
    h("div", { class: "stack client-setup" }, choice, steps.element),
  );
}
