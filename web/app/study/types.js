// The state that a study's page is sent. arena_server/server/tools/study_commands.py builds it.

/** @import {Match} from "../types.js" */

/**
 * @typedef {Pick<
 *   Match, "view" | "drawn" | "others_win" | "environment" | "board" | "board_error" | "held_action"
 *   | "deadline" | "talk"
 * >} StudyMatch
 *
 * @typedef {object} Question One with no options takes free text.
 * @property {string} name
 * @property {string} text
 * @property {string[] | number[] | null} options
 * @property {string[] | null} labels The words for a scale's two ends.
 * @property {boolean} optional
 *
 * @typedef {{about: string, questions: Question[], longest_answer: number}} Form
 *
 * @typedef {object} Study Those after `move_seconds` are there only once the visitor has agreed.
 * @property {"consent" | "full" | "closed" | "enrolled" | "withdrawn"} stage
 * @property {string} title
 * @property {string} consent
 * @property {number} matches
 * @property {number | null} move_seconds
 * @property {{name: string, rules: string}} game
 * @property {number | null} wait_seconds Set if the study has a waiting room.
 * @property {string} player_id
 * @property {number} begun
 * @property {number} done
 * @property {boolean} counted Whether `match`, which is the latest, counts.
 * @property {number | null} waiting_until Set while they are in the waiting room.
 * @property {StudyMatch | null} match
 * @property {Form | null} form The questions to answer before going on.
 * @property {string | null} code
 * @property {string | null} return_url
 */

export {};
