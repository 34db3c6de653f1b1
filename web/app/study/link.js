// A study page's talk with the server: one request at a time, so that no old state can overtake a new one.

import { pause, post, UNREACHABLE } from "../api.js";

/** @import {Reply} from "../api.js" */
/** @import {Study} from "./types.js" */

const PASSING = [UNREACHABLE, "cancelled", "unavailable"];
const PASSING_FOR_STATE = [...PASSING, "rate_limited"];
const PATIENCE_MS = 60_000; // Longer than the server holds a request that waits for the opponent.
const RETRY_MS = 1500;
const OUT_OF_REACH = "The server is out of reach. Trying again… Everything that it accepted is saved.";
/** @type {Record<string, string>} */
const REFUSALS = {
  stale_revision: "The position changed before your move arrived. Choose again.",
  match_over: "",
  game_error: "",
  not_found: "", // A partner has withdrawn, which the next state says.
};

/** @param {string} name The link's query goes along, since it may say who the participant is. */
const address = (name) => `/api/study/${location.pathname.split("/")[2]}/${name}${location.search}`;

export class StudyLink {
  #looking = new AbortController();
  #commanding = false;
  #saidOutOfReach = false;
  #clockOffset = 0;
  #show;
  #say;

  /**
   * @param {(study: Study) => void} show
   * @param {(notice: string) => void} say An empty notice takes the last one away.
   */
  constructor(show, say) {
    this.#show = show;
    this.#say = say;
  }

  /** The server's time, in seconds. */
  now = () => Date.now() / 1000 + this.#clockOffset;

  /** @param {string} [seen] The stamp of a state, to wait for another. */
  async look(seen) {
    if (this.#commanding) return;
    this.#looking.abort();
    this.#looking = new AbortController();
    const { signal } = this.#looking;
    const reply = await this.#insist("state", { seen }, signal);
    if (signal.aborted) return;
    if (reply.ok) this.#take(reply);
    else this.#say(reply.error.message);
  }

  /**
   * Gives a refusal. That of a move with an input is left for its form to show.
   * @param {"agree" | "next" | "move" | "answer" | "withdraw"} name
   * @param {Record<string, unknown>} [given]
   * @returns {Promise<string | undefined>}
   */
  async command(name, given = {}) {
    if (this.#commanding) return "Another click of yours is on its way.";
    this.#commanding = true;
    this.#looking.abort();
    this.#say("");
    const reply = await this.#insist(name, given, new AbortController().signal);
    this.#commanding = false;
    if (reply.ok) return void this.#take(reply);
    const refusal = REFUSALS[reply.error.code] ?? reply.error.message;
    if (given.input === undefined) this.#say(refusal);
    await this.look();
    return refusal;
  }

  /**
   * Sent once, and beside any move. The state that the page is waiting for brings the message.
   * @param {string} match_id
   * @param {string} text
   */
  async talk(match_id, text) {
    return (await post(address("say"), { match_id, text }, AbortSignal.timeout(PATIENCE_MS))).error?.message;
  }

  /** @param {object} steps */
  missedBoards(steps) {
    return post(address("missed_boards"), steps);
  }

  /** @param {Reply} reply */
  #take({ state, stamp, now }) {
    this.#clockOffset = now - Date.now() / 1000;
    this.#show(state);
    const { match, waiting_until } = /** @type {Study} */ (state);
    const changesByItself =
      match && !match.view.done && (!match.view.your_turn || match.deadline !== null || match.talk);
    if (changesByItself || waiting_until) this.look(stamp);
  }

  /**
   * Every request is safe to send again, so a click is not lost to a restart.
   * @param {string} name
   * @param {object} input
   * @param {AbortSignal} signal
   */
  async #insist(name, input, signal) {
    for (let failed = false; ; failed = true) {
      const attempt = new AbortController();
      const giveUp = () => attempt.abort();
      const timer = setTimeout(giveUp, PATIENCE_MS);
      signal.addEventListener("abort", giveUp);
      // After a failure the server is not asked to wait, so that the notice goes as soon as it is back.
      const reply = await post(address(name), failed && name === "state" ? {} : input, attempt.signal);
      signal.removeEventListener("abort", giveUp);
      clearTimeout(timer);
      if (signal.aborted) return reply;
      // A refused click is shown with its reason. The state has no click to ask for it again.
      const passes = !reply.ok && (name === "state" ? PASSING_FOR_STATE : PASSING).includes(reply.error.code);
      if (!passes) {
        if (this.#saidOutOfReach) this.#say("");
        this.#saidOutOfReach = false;
        return reply;
      }
      this.#saidOutOfReach = true;
      this.#say(OUT_OF_REACH);
      await pause(RETRY_MS * (0.5 + Math.random()));
      if (signal.aborted) return reply;
    }
  }
}
