// The state that a study's page is sent. arena_server/server/tools/study_commands.py builds it.

/** @import {Match} from "../types.js" */

/**
 * @typedef {Pick<
 *   Match, "view" | "drawn" | "environment" | "board" | "board_error" | "held_action" | "deadline" | "talk"
 * >} StudyMatch
 *
 * @typedef {object} Study Those after `move_seconds` are there only once the visitor has agreed.
 * @property {"consent" | "full" | "closed" | "enrolled" | "withdrawn"} stage
 * @property {string} title
 * @property {string} consent
 * @property {number} matches
 * @property {number | null} move_seconds
 * @property {{name: string, rules: string}} game
 * @property {string} player_id
 * @property {number} begun
 * @property {number} done
 * @property {boolean} counted Whether `match`, which is the latest, counts.
 * @property {StudyMatch | null} match
 * @property {string | null} code
 */

export {};
