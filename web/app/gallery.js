// The first screen: the games, and this table's latest matches.

import { agentPanel } from "./agent-panel.js";
import { ask } from "./api.js";
import { BoardView } from "./boards.js";
import { levelsButton, playButton } from "./bots.js";
import { command } from "./commands.js";
import { connection } from "./connection.js";
import { button, h, Region } from "./dom.js";
import { ExternalGames } from "./external-games.js";
import { uploadButton } from "./game/files.js";
import { originLine } from "./game/origin.js";
import { OpenSeats } from "./lobby/open-seats.js";
import { gamePath, go } from "./router.js";
import { result, traits, when } from "./words.js";

/** @import {Card, ListedMatch, State} from "./types.js" */

const MORE_GAMES = 24;
const MOST_GAMES = 240;
const THUMBNAIL_FRAME_WIDTH = 600;

class GameCard {
  #board = new BoardView("Preview");
  /** @type {IntersectionObserver} */
  #nearness;

  /** @param {Card} game */
  constructor(game) {
    const path = gamePath(game.id);
    const picture = h("div", { class: "thumbnail", onclick: () => go(path) });
    const levels = !game.why_unplayable && game.usual_seat_count !== 1 ? levelsButton(game) : null;
    this.element = h(
      "article",
      { class: "panel game-card" },
      picture,
      h("h3", {}, h("a", { href: path }, game.name)),
      originLine(game.origin),
      h("div", { class: "row" }, ...traits(game).map((trait) => h("span", { class: "tag" }, trait))),
      h("p", { class: "muted" }, game.blurb),
      h(
        "div",
        { class: "row" },
        !game.why_unplayable && playButton(game),
        levels?.opener,
        h("a", { class: "button", href: path }, game.why_unplayable ? "Open" : "Choose seats"),
      ),
      levels?.levels,
    );
    // A frame is costly, so a card gets its picture only when it is about to be seen.
    const paintOnce = (/** @type {IntersectionObserverEntry[]} */ entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      this.#nearness.disconnect();
      this.#paint(game, picture);
    };
    this.#nearness = new IntersectionObserver(paintOnce, { rootMargin: "100px" });
    this.#nearness.observe(picture);
  }

  /**
   * @param {Card} game
   * @param {HTMLElement} picture
   */
  async #paint(game, picture) {
    const { frame } = this.#board;
    picture.append(h("div", { inert: true }, frame));
    new ResizeObserver(() => {
      const scale = Math.min(picture.clientWidth / THUMBNAIL_FRAME_WIDTH, picture.clientHeight / frame.offsetHeight);
      frame.style.setProperty("--scale", String(scale));
    }).observe(frame);
    const reply = game.why_unplayable ? null : await ask("thumbnail", { environment: game.id });
    await this.#board.show(reply?.board ?? { html: "", css: "" }, reply?.legal_actions);
  }

  dispose() {
    this.#nearness.disconnect();
    this.#board.dispose();
    this.element.remove();
  }
}

export class GalleryScreen {
  /** @type {Map<string, GameCard>} */
  #cards = new Map();
  #grid = h("div", { class: "games" });
  #belowGrid = new Region();
  #external = new ExternalGames();
  #finished = new Region();
  #openSeats = new OpenSeats();

  constructor() {
    const search = h("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search the games",
      maxlength: 200,
      value: connection.window.query,
      oninput: () => {
        connection.window.query = search.value;
        history.replaceState({}, "", search.value ? `/?${new URLSearchParams({ q: search.value })}` : "/");
        connection.sync();
      },
    });
    const create = (/** @type {string} */ source) => command("create_environment", { source });
    const fromStarter = async () => create((await ask("get_authoring_guide")).example);
    const welcome = h(
      "div",
      { class: "stack welcome" },
      h("h1", { tabindex: -1 }, "You get a board. Your agent gets tools."),
      h(
        "p",
        {},
        "Play a bot, a friend or an agent in one shared match. Every seat’s moves are recorded as training data, ",
        "which anyone in the match can download when it ends.",
      ),
      this.#openSeats.element,
    );
    const tools = h(
      "div",
      { class: "row gallery-tools" },
      search,
      button("New game", fromStarter),
      uploadButton(create),
    );
    this.element = h(
      "div",
      { class: "gallery" },
      welcome,
      h("div", { class: "connect" }, agentPanel),
      h(
        "div",
        { class: "stack below" },
        h("div", { class: "row spread" }, h("h2", {}, "Games"), tools),
        this.#grid,
        this.#belowGrid.element,
        this.#external.element,
        this.#finished.element,
      ),
    );
    document.title = "ArenaMCP";
  }

  /** @param {State} state */
  async update({ gallery: { games, more, external, finished, open_seats }, table }) {
    this.#openSeats.update(open_seats);
    this.#showCards(games);
    const showMore = () => {
      connection.window.games = Math.min(connection.window.games + MORE_GAMES, MOST_GAMES);
      return connection.sync();
    };
    this.#belowGrid.update([more, games.length, external.length], () => [
      games.length + external.length === 0 && h("p", { class: "muted" }, "No game has that in its name."),
      more && games.length < MOST_GAMES && button("More games", showMore),
    ]);
    this.#external.update(external, connection.window.query);
    this.#finished.update(finished, () => finishedMatches(finished, table.export_url));
  }

  /**
   * Cards that stay are not moved, because moving a frame reloads it.
   * @param {Card[]} games
   */
  #showCards(games) {
    const wanted = new Map(games.map((game) => [JSON.stringify(game), game]));
    for (const [key, card] of this.#cards) {
      if (!wanted.has(key) && this.#cards.delete(key)) card.dispose();
    }
    for (const [place, [key, game]] of [...wanted].entries()) {
      if (this.#cards.has(key)) continue;
      const card = new GameCard(game);
      this.#cards.set(key, card);
      this.#grid.insertBefore(card.element, this.#grid.children[place] ?? null);
    }
  }

  dispose() {
    this.#showCards([]);
  }
}

/**
 * @param {ListedMatch[]} matches
 * @param {string} exportUrl
 */
function finishedMatches(matches, exportUrl) {
  const item = (/** @type {ListedMatch} */ match) =>
    h(
      "li",
      { class: "row spread" },
      h("a", { href: `/matches/${match.match_id}` }, match.name),
      h("span", { class: "muted small" }, `${result(match)} · ${when(match.started_at)}`),
    );
  const download = matches.length > 0 && h("a", { href: exportUrl, download: true }, "Download all as JSONL");
  return h(
    "section",
    { class: "panel" },
    h("div", { class: "row spread" }, h("h2", {}, "Your latest matches"), download),
    matches.length > 0
      ? h("ul", { class: "list" }, matches.map(item))
      : h("p", { class: "muted" }, "Finished matches appear here, to replay and to download."),
  );
}
