// Starting a match against the server's own players with one click.

import { ask } from "./api.js";
import { command, showError, showNews } from "./commands.js";
import { button, h, Region } from "./dom.js";
import { botName } from "./words.js";

/** @import {Card} from "./types.js" */

/**
 * @param {Card} game
 * @param {string} bot
 */
const playAgainst = (game, bot) =>
  command("start_match", {
    environment: game.id,
    seats: Array.from({ length: game.usual_seat_count ?? 0 }, (_, seat) => (seat ? bot : "human")),
  });

/**
 * @param {Card} game
 * @param {string} name A command that chooses a bot.
 * @param {(reply: import("./api.js").Reply) => string | false} newsOf
 */
async function playChosen(game, name, newsOf) {
  const reply = await ask(name, { environment: game.id });
  if (!reply.ok) return showError(reply.error.message);
  const news = (await playAgainst(game, reply.bot)).ok && newsOf(reply);
  if (news) showNews(news);
}

/** @param {Card} game */
export function playButton(game) {
  const news = "The Search bot cannot play this game, so you face the Random bot, which picks its moves by chance.";
  if (game.usual_seat_count === 1) return button("Play", () => playAgainst(game, ""), { class: "primary" });
  return button("Play a bot", () => playChosen(game, "usual_bot", ({ bot }) => bot === "random" && news), {
    class: "primary",
  });
}

/** @param {Card} game */
export function myLevelButton(game) {
  /** @param {import("./api.js").Reply} reply */
  const news = ({ bot, rating, own_rating }) => {
    if (rating === null) return `No opponent has a rating here yet, so you play with: ${botName(bot)}.`;
    const yours = own_rating === null ? "You have no rating yet" : `Yours is ${Math.round(own_rating)}`;
    return `${botName(bot)} has a rating of ${Math.round(rating)}. ${yours}.`;
  };
  return button("Play someone of my level", () => playChosen(game, "opponent_of_my_level", news));
}

/**
 * A button that lists the bots that can play the game. Finding that out can take seconds, so it is done on request.
 * @param {Card} game
 */
export function levelsButton(game) {
  const levels = new Region();
  const toggle = async () => {
    const opening = opener.ariaExpanded === "false";
    const reply = opening ? await ask("list_bots", { environment: game.id }) : null;
    if (reply && !reply.ok) return showError(reply.error.message);
    opener.ariaExpanded = String(opening);
    const offer = (/** @type {string} */ bot) => button(botName(bot), () => playAgainst(game, bot));
    levels.replace(
      reply && h("div", { class: "row levels", role: "group", "aria-label": "Levels" }, reply.bots.map(offer)),
    );
  };
  const opener = button("Level", toggle, { "aria-expanded": "false" });
  return { opener, levels: levels.element };
}
