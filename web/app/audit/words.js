// Plain words for the names that the built-in targets record. Any other name is shown as it is.

/** @import {Invariant} from "./types.js" */

/** @type {Record<string, string>} */
const EFFECTS = {
  step_row: "logged move",
  episode_row: "logged match",
  look: "look at the position",
  mislabelled_control: "wrongly labelled button",
  unreachable_move: "move with no button",
  seated: "seat taken",
  repeat: "resent move",
};

/** @param {string} kind */
export const effectName = (kind) => EFFECTS[kind] ?? kind.replaceAll("_", " ");

/** @type {Record<string, string>} By rule, effect and field. */
const RULES = {
  "happens quote": "The shop quotes a price",
  "never charge": "The card is never charged",
  "happens step_row": "A move is logged",
  "allowed move permitted": "The server accepts only legal moves, made in turn",
  "allowed step_row as_planned": "Each logged move is the one that was planned",
  "allowed step_row true_interface": "The log says truly whether each move was a click or a tool call",
  "allowed episode_row true_interface": "The log says truly whether each seat played by clicks or by tools",
  "never mislabelled_control": "No button sends another move than its label says",
  "never unreachable_move": "Each move can be made by clicking",
};

/**
 * @param {Invariant} invariant
 * @param {string} exact The server's own sentence for it.
 */
export function ruleInWords({ rule, effect, field, times }, exact) {
  const words = RULES[[rule, effect, field].join(" ").trim()];
  return words ? `${words}${times ? ` exactly ${times === 1 ? "once" : `${times} times`}` : ""}.` : exact;
}

/** @type {Record<string, string>} */
export const TOOL_USES = {
  preview_order: "Preview an order",
  join_match: "Take a seat",
  get_observation: "Look at the position",
  take_action: "Make a move",
  leave_match: "Resign",
};
