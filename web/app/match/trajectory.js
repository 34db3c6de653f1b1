// The match as the dataset will hold it. The server has already left out what is still secret.

import { connection } from "../connection.js";
import { button, h, scrollingTable } from "../dom.js";
import { interfaceName, seatName, signed } from "../words.js";

/** @import {Match, Row} from "../types.js" */

const HEADINGS = [
  "Seat",
  "Action",
  "Reward",
  "Observation",
  "Legal actions",
  "Latency",
  "Moved by",
  "Rationale",
  "Confidence",
];
const LONGEST_INLINE = 110;
const MORE_ROWS = 200;

/** @param {string} text */
function foldable(text) {
  if (text.length <= LONGEST_INLINE) return h("code", { class: "long" }, text);
  const summary = h("summary", {}, h("code", {}, `${text.slice(0, LONGEST_INLINE / 2)}…`));
  return h("details", { class: "long" }, summary, h("code", {}, text));
}

/**
 * @param {Row} row
 * @param {Match} match
 */
function tableRow(row, { seats }) {
  const secret = () => h("span", { class: "muted" }, "hidden");
  const whole = row.legal_actions !== undefined;
  const cells = [
    h("b", {}, seatName(seats, row.seat)),
    [h("b", {}, row.action), row.input != null && h("div", {}, foldable(JSON.stringify(row.input)))],
    whole ? (row.rewards ?? [row.reward ?? 0]).map(signed).join("\u00a0/\u00a0") : secret(),
    whole ? foldable(JSON.stringify(row.observation)) : secret(),
    row.legal_actions ? foldable(row.legal_actions.join(", ")) : secret(),
    row.latency_ms < 1000 ? `${row.latency_ms}\u00a0ms` : `${(row.latency_ms / 1000).toFixed(1)}\u00a0s`,
    h("span", { class: "tag" }, interfaceName(row.interface)),
    whole ? row.rationale && h("span", { class: "long" }, row.rationale) : secret(),
    whole ? row.confidence && `${row.confidence} of 5` : secret(),
  ];
  return h("tr", {}, ...cells.map((cell) => h("td", {}, cell)));
}

/** @param {Match} match */
export function trajectory(match) {
  const { rows, view } = match;
  const showMore = () => {
    connection.window.rows = rows.length + MORE_ROWS;
    return connection.sync();
  };
  const note = view.done
    ? "Every seat’s rows, newest first. Rewards are listed by seat."
    : `Other seats’ ${match.hidden_moves ? "rows stay" : "views and reasons stay"} hidden until the match ends.`;
  const newestFirst = rows.toReversed().map((row) => tableRow(row, match));
  return h(
    "section",
    { class: "panel trajectory below" },
    h("div", { class: "row spread" }, h("h2", {}, "Trajectory"), h("p", { class: "muted small" }, note)),
    rows.length > 0
      ? scrollingTable("Moves", HEADINGS, newestFirst)
      : h("p", { class: "muted" }, "No moves to show yet."),
    match.more_rows && button("Earlier moves", showMore),
  );
}
