// How to bring an agent to this table. One panel, which each screen places where it likes.

import { clientSetup } from "./client-setup.js";
import { command } from "./commands.js";
import { askTwice, copyField, h, Region } from "./dom.js";
import { when } from "./words.js";

/** @import {Table} from "./types.js" */
/** @import {Availability} from "./webmcp.js" */

const EXPLANATIONS = {
  on: ["WebMCP is on.", "An agent in this browser can already use this page’s tools."],
  absent: [
    "WebMCP is off in this browser.",
    "The browser in ChatGPT’s desktop app needs no flag. Nor do Chrome and Edge, if this server has a token for their ",
    "origin trial. Otherwise, start a recent Chrome or Chromium with ",
    h("code", {}, "--enable-features=WebMCP"),
    ".",
  ],
  insecure: ["WebMCP is off at this address.", "Browsers offer it only over https or on localhost."],
  failed: ["WebMCP refused this page’s tools.", "The browser’s console says why."],
};

const status = new Region();
const address = new Region();
const outcome = new Region();

export const agentPanel = h("section", { class: "panel" }, h("h2", {}, "Your agent"), status.element, address.element);

/** @param {Availability} availability */
export function showAvailability(availability) {
  const [headline, ...explanation] = EXPLANATIONS[availability];
  const dot = h("span", { class: "dot", style: `--colour: var(${availability === "on" ? "--good" : "--muted"})` });
  status.replace(h("p", { id: "webmcp" }, dot, h("b", {}, headline), " ", h("span", { class: "muted" }, explanation)));
}

async function renewKey() {
  const { ok } = await command("renew_agent_key");
  outcome.replace(ok && h("p", { role: "status" }, "The key has been renewed. Give your agent this new address."));
}

function renewal() {
  const effect = "Renewing cuts off whoever has the old address or this table’s download links. Your matches go on.";
  const renew = askTwice("Renew the key", "Keep it", renewKey);
  const choice = h("div", { class: "stack" }, h("p", { class: "muted" }, effect), h("div", { class: "row" }, renew));
  return h("details", {}, h("summary", {}, "Has someone else seen it?"), choice);
}

/** @param {Table} table */
export function showTable(table) {
  const { mcp_url, others } = table;
  const link = (/** @type {Table["others"][0]} */ other) =>
    h("li", {}, h("a", { href: other.url }, `Table from ${when(other.created_at)}`));
  const who = table.local_command ? "An MCP client on this computer" : "An MCP client that can reach this server";
  address.update([mcp_url, others], () => [
    h("p", { class: "muted" }, `${who} can join at this address. Keep it private: it is your agent’s key.`),
    copyField("This table’s MCP address", mcp_url),
    outcome.element,
    clientSetup(table),
    renewal(),
    others.length > 0 &&
      h("details", {}, h("summary", {}, "Your other tables"), h("ul", { class: "list" }, others.map(link))),
  ]);
}
