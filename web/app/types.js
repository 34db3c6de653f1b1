// The page state that the server sends. arena_server/server/routes/page_state.py builds it.

/**
 * @typedef {import("./board-frame.js").Board} Board
 * @typedef {string | {action: string, input: unknown}} Choice
 * @typedef {Choice | (Choice | null)[]} Move
 * @typedef {{
 *   type?: string, title?: string, description?: string, examples?: any[], enum?: unknown[], minimum?: number,
 *   maximum?: number, maxLength?: number, items?: Schema, minItems?: number, maxItems?: number, uniqueItems?: boolean,
 *   properties?: Record<string, Schema>,
 * }} Schema
 * @typedef {{number: number, seat: number, text: string}} Message
 * @typedef {{messages: Message[], limits: string}} Talk
 *
 * @typedef {object} Outcome
 * @property {number | null} seat
 * @property {(number | null)[]} returns
 * @property {string | null} end_reason
 * @property {number | null} [ended_by]
 * @property {boolean} [drawn] Every seat got 0, and they were rivals.
 * @property {boolean} [others_win] The seat that ended it had rivals.
 *
 * @typedef {Outcome & {
 *   match_id: string, name: string, revision: number | null, your_turn: boolean, to_move: number[], seats: Seat[],
 *   hosted: boolean, started_at: number,
 * }} ListedMatch
 * @typedef {{
 *   code: string, name: string, seats: string[], move_seconds: number | null, talk: boolean, seed_chosen: boolean,
 *   started_at: string, origin: Origin,
 * }} OpenSeat
 *
 * @typedef {Outcome & {
 *   match_id: string, revision: number | null, legal_actions: string[], your_turn: boolean, to_move: number[],
 *   since_last_turn: {cut?: number}[],
 *   inputs: Record<string, Schema>, done: boolean, seed_chosen: boolean, fault?: {function: string, message: string},
 * }} SeatView
 *
 * @typedef {{seat: number, kind: string, label: string | null, own_table: boolean, host: boolean}} Seat
 *
 * @typedef {object} Row Only the first five fields are there for another seat's move in a live match.
 * @property {number} seat
 * @property {string} action
 * @property {unknown} input
 * @property {string} interface
 * @property {number} latency_ms
 * @property {unknown} [observation]
 * @property {string[]} [legal_actions]
 * @property {number} [reward]
 * @property {number[]} [rewards]
 * @property {string | null} [rationale]
 * @property {number | null} [confidence]
 *
 * @typedef {object} Match
 * @property {SeatView} view
 * @property {Talk | null} talk
 * @property {boolean} drawn
 * @property {boolean} others_win
 * @property {{id: string, name: string, revision: number, rules: string}} environment
 * @property {Seat[]} seats
 * @property {{seat: number, url: string, audience: "anyone" | "last_player" | null}[]} invites
 * @property {Board | null} board
 * @property {string | null} board_error
 * @property {string | null} held_action
 * @property {number | null} deadline
 * @property {boolean} [clocked]
 * @property {Origin} origin
 * @property {boolean} hidden_moves
 * @property {Row[]} rows
 * @property {boolean} more_rows
 * @property {number} [turns]
 * @property {string} [export_url]
 * @property {"offered" | "possible" | null} [rematch]
 *
 * @typedef {object} Card
 * @property {string} id
 * @property {string} name
 * @property {string} status
 * @property {number} revision
 * @property {string} blurb
 * @property {number[]} seat_counts
 * @property {number | null} usual_seat_count
 * @property {boolean} simultaneous
 * @property {"optional" | "always" | "never"} talk
 * @property {boolean} has_secrets
 * @property {string | null} why_unplayable
 * @property {Origin} origin
 *
 * @typedef {object} Origin Empty for a game that no table wrote.
 * @property {{environment: string, revision: number | null, name: string}} [forked_from]
 * @property {boolean} [by_visitor] Another table wrote it.
 *
 * @typedef {object} Check
 * @property {string} id
 * @property {string} title
 * @property {string} status
 * @property {string} message
 * @property {number | null} line
 * @property {string | null} seed
 * @property {Move[] | null} actions
 * @property {number | null} players
 * @property {Draw[] | null} [draws]
 * @property {Views | null} views
 *
 * @typedef {[turn: number, place: number, value: number]} Draw
 * @typedef {{seed: string, actions: Move[], draws: Draw[] | null}} Play
 * @typedef {{turn: number, line: number | null, code: string | null, seat: number | null, values: unknown[]}} Cause
 * @typedef {{
 *   seat: number, field: string, values: unknown[], first: unknown, second: unknown,
 *   turn?: number, plays?: Play[], cause?: Cause | null,
 * }} Views
 *
 * @typedef {{line: number | null, value: unknown, to: number[] | null}} Told
 * @typedef {{
 *   turn: number, action: Move | null, state: unknown,
 *   views: {observation: unknown, legal_actions: string[], inputs?: object}[],
 *   rewards: number[] | null, log: string[], reveals?: Told[],
 * }} Step
 *
 * @typedef {{declared: string, measured: string, flag: string | null, note: string | null}} Cell
 * @typedef {{seats: number, rows: {field: string, cells: Cell[]}[], omitted: number}} Matrix
 * @typedef {{line: number | null, code: string, to: string | null, example: unknown}} Reveal
 * @typedef {{summary: string, exhausted?: boolean, unreached?: {line: number, code: string, outcome: string}[]}} Coverage
 * @typedef {{
 *   ok: boolean, depth: string, checks: Check[], matrix: Matrix | null, coverage: Coverage, reveals?: Reveal[],
 * }} Report
 *
 * @typedef {{
 *   seat: string, name: string, version: number, status: string, by: string, own: boolean, note: string | null,
 * }} Policy
 *
 * @typedef {Card & {
 *   policies: Policy[], has_house_bot: boolean,
 *   rules: string, url: string, models: string[], code_hash: string, own: boolean, published_revision: number | null,
 *   awaiting_confirmation: boolean, report: Report | null, progress: {stage: string, fraction: number} | null,
 *   proof_url: string | null, reviewed: boolean,
 *   review: {status: string, revision: number, reason: string | null} | null,
 * }} Environment
 *
 * @typedef {object} Table
 * @property {string} mcp_url
 * @property {string | null} local_command The path of `arena`, if the page is on a loopback address.
 * @property {string} export_url
 * @property {{url: string, created_at: number}[]} others
 *
 * @typedef {{id: string, title: string}} ExternalGame
 * @typedef {{games: Card[], more: boolean, external: ExternalGame[], finished: ListedMatch[], open_seats: OpenSeat[]}} Gallery
 *
 * @typedef {{screen: State["screen"], id?: string | null}} Place
 * @typedef {{place: Place, name: string, tab: string | null, token: string}} Request A call's wish to show a place.
 *
 * @typedef {object} State It has the one of the last five that `screen` names.
 * @property {Table} table
 * @property {ListedMatch[]} live_matches
 * @property {OpenSeat[]} offers
 * @property {{person: Request | null, agent: Request | null}} shown
 * @property {"gallery" | "environment" | "match" | "data" | "audit"} screen
 * @property {Gallery} gallery
 * @property {Environment} environment
 * @property {Match} match
 * @property {{attended: number}} data
 * @property {{audits: import("./audit/types.js").ListedAudit[], unavailable: string | null}} audit
 *
 * @typedef {object} Screen
 * @property {HTMLElement} element
 * @property {(state: State) => Promise<unknown>} update Resolves once the board is painted.
 * @property {(calledHere: boolean) => boolean} [isBusy] Whether leaving now would cost the person their place.
 * @property {() => void} dispose
 */

export {};
