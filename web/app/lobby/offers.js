// Rematches that a friend has offered, on whichever screen the person is.

import { command } from "../commands.js";
import { button, h } from "../dom.js";
import { notice } from "../notices.js";

/** @import {OpenSeat} from "../types.js" */

/** @type {string[]} */
let standing = [];

/** @param {OpenSeat[]} offers */
export function showOffers(offers) {
  const codes = offers.map((offer) => offer.code);
  for (const code of standing) if (!codes.includes(code)) notice(code, null);
  for (const { code, name } of offers.filter((offer) => !standing.includes(offer.code))) {
    notice(code, [
      h("p", {}, `You are offered a rematch of ${name}.`),
      button("Accept", () => command("join_match", { code }), { class: "primary" }),
      button("Decline", () => command("decline_invite", { code })),
    ]);
  }
  standing = codes;
}
