// How numbers, seats and results are put into words.

/** @import {Card, Outcome, Seat} from "./types.js" */

/** @param {number} value */
export function signed(value) {
  const size = Number(Math.abs(value).toPrecision(6));
  return value === 0 ? "0" : `${value > 0 ? "+" : "−"}${size}`;
}

/** @param {number} seconds Since the epoch. */
export const when = (seconds) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @type {Record<string, string>} */
export const BOT_NAMES = {
  random: "Random bot",
  house: "House bot",
  "mcts:easy": "Easy search bot",
  mcts: "Search bot",
  "mcts:hard": "Hard search bot",
  cfr: "Equilibrium bot",
};

/** @param {string} kind The word for a seat that the server plays. */
export function botName(kind) {
  const [family, detail] = kind.split(":");
  if (Object.hasOwn(BOT_NAMES, kind)) return BOT_NAMES[kind];
  if (family === "mcts") return `Search bot, ${detail} simulations`;
  if (family === "policy") return `Policy ${detail}`;
  return family === "llm" ? `Model ${detail}` : `Bot (${kind})`;
}

/** @param {{kind: string}} seat */
export const isBot = ({ kind }) => !["human", "agent", "open"].includes(kind);

/** @param {string} id A player's, such as `bot:mcts`. Those of people and agents have no name. */
export const playerName = (id) => (/^(bot|policy|llm):/.test(id) ? botName(id.replace(/^bot:/, "")) : id);

/** @type {Record<string, string>} */
const INTERFACE_NAMES = {
  human_ui: "Clicks",
  webmcp: "WebMCP",
  mcp: "MCP",
  http: "HTTP",
  llm: "Model",
  policy: "Policy",
  bot: "Bot",
};

/** @param {string} word How a move arrived, as a step row's `interface` has it. */
export const interfaceName = (word) => (Object.hasOwn(INTERFACE_NAMES, word) ? INTERFACE_NAMES[word] : word);

/** @param {Seat} seat */
function role({ kind, own_table, host }) {
  if (kind === "open") return "Open seat";
  if (kind === "human") return own_table ? "You" : host ? "Host" : "Guest";
  if (kind === "agent") return own_table ? "Your agent" : host ? "Host’s agent" : "Guest agent";
  return botName(kind);
}

/**
 * @param {Seat[]} seats
 * @param {number} number
 */
export function seatName(seats, number) {
  const seat = seats[number];
  const name = seats.filter((other) => role(other) === role(seat)).length > 1 ? `${role(seat)} ${number}` : role(seat);
  if (seat.kind.startsWith("policy:")) return name; // Its label only repeats its name.
  // The role always comes first, so that a label cannot pass for somebody else.
  return seat.label && seat.label !== seat.kind && name !== "You" ? `${name} (${seat.label})` : name;
}

/** @param {string} message A tool's error. The sentences that send an agent to a tool mean nothing to a person. */
export const forPeople = (message) =>
  message
    .split(/(?<=\.) /)
    .filter((sentence, place) => place === 0 || !/\b[a-z]+_(environments?|match|episodes?|for_turn)\b/.test(sentence))
    .join(" ");

/** @type {Record<string, string>} */
const STATUS_WORDS = { awaiting_review: "waiting for the operator", refused: "refused by the operator" };

/** @param {Card} game */
export function traits({ seat_counts: counts, simultaneous, has_secrets, status }) {
  const range = counts.length > 1 ? `${counts[0]}–${counts.at(-1)}` : counts[0];
  return [
    status !== "published" && (STATUS_WORDS[status] ?? status),
    range && `${range} ${range === 1 ? "player" : "players"}`,
    simultaneous && "simultaneous",
    has_secrets && "secrets",
  ].filter((trait) => typeof trait === "string");
}

/** @param {string} name A seat's, for the middle of a sentence. */
export const inSentence = (name) => name.replace(/^(You|Your|An?|The|Seat|Host|Guest)\b/, (word) => word.toLowerCase());

/** @type {Record<string, string>} */
const FORFEITS = { resigned: "resigned", timeout: "ran out of time", forfeited: "failed to move" };

/**
 * @param {Outcome} outcome
 * @param {(seat: number) => string} [nameOf]
 */
export function result(
  { seat, returns, end_reason, ended_by, drawn, others_win },
  nameOf = (number) => (seat === null ? `Seat ${number}` : "An opponent"),
) {
  const name = (/** @type {number} */ number) => (number === seat ? "You" : nameOf(number));
  const wins = (/** @type {number} */ number) => (number === seat ? "You win" : `${name(number)} wins`);
  if (end_reason === "timeout" && ended_by == null) return "Time ran out";
  if (end_reason && end_reason in FORFEITS) {
    const cause = `${name(ended_by ?? 0)} ${FORFEITS[end_reason]}`;
    if (!others_win) return cause;
    // Among more seats some may be teammates, so no winner can be named.
    if (returns.length > 2) return `${cause}, which counts as a loss`;
    return `${cause}, so ${inSentence(wins(ended_by ? 0 : 1))}`;
  }
  if (end_reason === "abandoned") return "Abandoned";
  if (end_reason === "game_error") return "The game broke";
  if (end_reason === "max_steps") return "Stopped at the move limit";
  const scores = returns.map(Number);
  const best = Math.max(...scores);
  const leaders = [...scores.keys()].filter((number) => scores[number] === best);
  if (scores.length === 1) return `Final score ${signed(best)}`;
  if (leaders.length === scores.length) return drawn ? "Draw" : `Everyone scores ${signed(best)}`;
  if (leaders.length > 1) return `${leaders.map(name).join(" and ")} share the win`;
  return wins(leaders[0]);
}
