// Shows moves that arrive together one at a time, so that a person can follow them. It stands between the server's
// states and a screen. Each board is a view that the seat has had, and each stays for a set time, so neither their
// number nor their timing tells of a hidden move.

import { pause } from "../api.js";
import { button, h } from "../dom.js";
import { recall, remember } from "../storage.js";

/** @import {Board, Match} from "../types.js" */
/** @typedef {Pick<Match, "view" | "board" | "deadline" | "talk" | "held_action">} Paced */
/** @typedef {{board: Board, to_move: number[]}} Frame */

const OWN_MOVE_MS = 450;
const OTHERS_MOVE_MS = 900;
const LONGEST_SERIES_MS = 8000;
const SHARE_OF_CLOCK = 0.1;
const MOVE_AND_REPLY = 2; // They are over before anyone could press Skip.
const PATIENCE_MS = 2000;
const AT_ONCE = "moves at once";

/** @param {Paced} match How many steps the seat has noticed since its own last move. */
const stepsIn = ({ view }) => view.since_last_turn.reduce((sum, { cut = 1 }) => sum + cut, 0);

export function pacingChoice() {
  const onchange = () => remember(AT_ONCE, box.checked ? null : true);
  const box = h("input", { type: "checkbox", checked: !recall(AT_ONCE), onchange });
  return h("label", { class: "row muted small" }, box, "Show bots’ moves one at a time");
}

/** @template {{match?: Paced | null}} State */
export class Pacer {
  /** @type {State | undefined} */
  #latest;
  /** @type {State | undefined} The last one that was shown whole. */
  #settled;
  /** @type {Frame | undefined} What is on screen while the latest state waits. */
  #frame;
  #stepsShown = 0;
  /** @type {Promise<unknown> | undefined} Set until the board on screen has had its time. */
  #looking;
  #series = 0; // It rises when a series ends, which stops whatever that was waiting for.
  #isOnClock = false;
  #isSkipping = false; // Until the person's next move.
  #draw;
  #boardsOf;
  #now;
  skipButton = button("Skip", () => this.#skip(), { class: "skip", hidden: true });

  /**
   * @param {(state: State) => unknown} draw
   * @param {(steps: {match_id: string, start: number, end: number}) => Promise<import("../api.js").Reply>} boardsOf
   * @param {() => number} now The server's time, in seconds.
   */
  constructor(draw, boardsOf, now) {
    this.#draw = draw;
    this.#boardsOf = boardsOf;
    this.#now = now;
  }

  /**
   * Gives what `draw` gives for the screen as it is now. It never waits for a board's turn to be shown.
   * @param {State} state
   * @param {boolean} [isWanted]
   */
  update(state, isWanted = true) {
    const [before, match] = [this.#latest?.match, state.match];
    this.#latest = state;
    const hasMoved = Boolean(before?.view.your_turn) && before?.view.revision !== match?.view.revision;
    this.#isSkipping &&= !hasMoved && before?.view.match_id === match?.view.match_id;
    if (!isWanted || this.#isSkipping || !before?.board || !match || !canPace(before, match)) return this.#settle();
    if (hasMoved && this.#frame) return this.#settle(); // In another tab.
    if (hasMoved) [this.#stepsShown, this.#looking] = [0, undefined];
    if (!this.#frame) {
      const news = stepsIn(match) - this.#stepsShown;
      if (news <= 0) return this.#settle();
      if (news === 1 && !this.#looking) {
        this.#giveTime(hasMoved ? OWN_MOVE_MS : OTHERS_MOVE_MS);
        return this.#settle();
      }
      this.#frame = { board: before.board, to_move: before.view.to_move };
      this.#play(this.#series, hasMoved);
    }
    this.#keepToClock(match);
    return this.#drawFrame();
  }

  dispose() {
    this.#series++;
  }

  #skip() {
    this.#isSkipping = true;
    this.#settle();
  }

  /**
   * More steps may arrive meanwhile.
   * @param {number} series
   * @param {boolean} startsWithOwnMove
   */
  async #play(series, startsWithOwnMove) {
    for (let isOwn = startsWithOwnMove; ; ) {
      const match = /** @type {Paced} */ (this.#latest?.match);
      if (stepsIn(match) <= this.#stepsShown) return this.#settle();
      const frames = await this.#framesUpTo(match);
      if (series !== this.#series) return;
      this.#stepsShown = stepsIn(match);
      const each = Math.min(OTHERS_MOVE_MS, Math.min(LONGEST_SERIES_MS, this.#spareMs(match)) / frames.length);
      for (const frame of frames) {
        const time = isOwn ? Math.min(each, OWN_MOVE_MS) : each;
        isOwn = false;
        if (frame.board.html === this.#frame?.board.html) continue;
        await this.#looking;
        if (series !== this.#series) return;
        this.#giveTime(time);
        this.#frame = frame;
        if (frame !== frames.at(-1) || stepsIn(/** @type {Paced} */ (this.#latest?.match)) > this.#stepsShown)
          this.#drawFrame();
      }
    }
  }

  /**
   * The boards that have not been shown, ending with the match's own. If the others are slow to come, it stands alone.
   * @param {Paced} match
   * @returns {Promise<Frame[]>}
   */
  async #framesUpTo(match) {
    const steps = { match_id: match.view.match_id, start: this.#stepsShown, end: stepsIn(match) - 1 };
    const reply = steps.end > steps.start && (await Promise.race([this.#boardsOf(steps), pause(PATIENCE_MS)]));
    return [...(reply?.frames ?? []), { board: match.board, to_move: match.view.to_move }];
  }

  /** @param {number} milliseconds */
  #giveTime(milliseconds) {
    const looking = pause(milliseconds).then(() => {
      if (this.#looking === looking) this.#looking = undefined;
    });
    this.#looking = looking;
  }

  /** @param {Paced} match */
  #spareMs({ view, deadline }) {
    return view.your_turn && deadline !== null ? 1000 * (deadline - this.#now()) * SHARE_OF_CLOCK : Infinity;
  }

  /** @param {Paced} match */
  #keepToClock(match) {
    const [series, spare] = [this.#series, this.#spareMs(match)];
    if (this.#isOnClock || spare === Infinity) return;
    this.#isOnClock = true;
    pause(spare).then(() => series === this.#series && this.#settle());
  }

  /** The screen stays as it was, with no move to make. Only the board, the talk and the clock go on. */
  #drawFrame() {
    const [settled, latest] = /** @type {Paced[]} */ ([this.#settled?.match, this.#latest?.match]);
    const { board, to_move } = /** @type {Frame} */ (this.#frame);
    const others = to_move.filter((seat) => seat !== latest.view.seat);
    const view = { ...settled.view, your_turn: false, legal_actions: [], inputs: {}, to_move: others };
    const match = { ...settled, view, board, held_action: null, talk: latest.talk, deadline: latest.deadline };
    this.skipButton.hidden = stepsIn(latest) <= MOVE_AND_REPLY;
    return this.#draw(Object.assign({}, this.#settled, { match }));
  }

  #settle() {
    const state = /** @type {State} */ (this.#latest);
    this.#series++;
    [this.#settled, this.#frame, this.#isOnClock] = [state, undefined, false];
    this.#stepsShown = state.match ? stepsIn(state.match) : 0;
    if (document.activeElement === this.skipButton) this.skipButton.parentElement?.focus({ preventScroll: true });
    this.skipButton.hidden = true;
    return this.#draw(state);
  }
}

/** @type {(before: Paced, match: Paced) => boolean} */
function canPace(before, { view, board }) {
  const isPlayedOn = [null, "terminal", "max_steps"].includes(view.end_reason);
  const isSameSeat = before.view.match_id === view.match_id && before.view.seat === view.seat;
  return isPlayedOn && isSameSeat && board !== null && !document.hidden && !recall(AT_ONCE);
}
