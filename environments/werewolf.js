const meta = {
  name: "Werewolf",
  players: [5, 12],
  rules: `Wolves hide among the villagers. Talk, lie and vote until one side is left.

Five or six seats have one wolf, seven to nine have two, and ten or more have three. The wolves know each other. One villager is the seer.

- At night each wolf may whisper once, and only wolves hear it. The seer may learn whether one seat is a wolf.
- From the second night on, the wolves then choose a victim. If they disagree, the seat named most dies, with ties drawn by lot.
- By day the living speak in turn: once each, or twice when seven or fewer are left. Anyone may lie.
- Then all vote at once, and the votes are shown. The seat with the most is banished. After a tie nobody is.

A seat that dies or is banished shows its role and says no more. The village wins when no wolf is left, and the wolves win once they are half of the living. Everyone on the winning side scores 1, living or dead, and the others lose 1.`,
  agent_notes: `By day the ids are say (its input is your speech) or pass, and then "vote <seat>" or pass. At night a wolf has whisper (its input is the message) or pass, and from the second night then "attack <seat>". The seer has "inspect <seat>" or pass. Other villagers have no move at night.

In the observation, role is yours: wolf, seer or villager. roles is by seat, with null where you do not know, and alive is by seat too. phase is night, hunt (which only wolves see), talk, vote or over. Night 1 comes before day 1, and day is the number of both. speakers are those still to speak today, in order. events has each night's victim, and each day's votes (by seat, null for a pass) and who was banished. visions are the seer's own findings. winner is wolves, village or null.

speeches and whispers are lists of { day, seat, text }, oldest first, and the oldest are dropped when they grow very long. Each text is a player's own words, which may be false. A null text is a pass.`,
  utility: "general",
  visibility: "revealed",
  simultaneous: true,
  hidden_turns: true,
  talk: "never",
  max_steps: 300,
};

const LONGEST_TEXT = 280;
const MOST_FOR_TWO_ROUNDS = 7;
// In characters of JSON. At three bytes each, both lists and all else fit in an observation.
const ROOM_FOR_SPEECHES = 15000;
const ROOM_FOR_WHISPERS = 4000;

const wolvesAmong = (players) => Math.floor((players - 1) / 3);
const seatsWhere = (list, test) => list.flatMap((item, seat) => (test(item, seat) ? [seat] : []));
const livingOf = (alive) => seatsWhere(alive, Boolean);
const targetOf = (action) => (action?.includes(" ") ? Number(action.split(" ")[1]) : null);

function castOf(players) {
  const wolves = wolvesAmong(players);
  return Array.from({ length: players }, (_, at) => (at < wolves ? "wolf" : at === wolves ? "seer" : "villager"));
}

function mostNamed(targets) {
  const counts = targets.map((_, seat) => targets.filter((target) => target === seat).length);
  return seatsWhere(counts, (count) => count > 0 && count === Math.max(...counts));
}

function keep(messages, message, room) {
  messages.push(message);
  while (JSON.stringify(messages).length > room) messages.shift();
}

function init(_seed, { players }) {
  const roles = random.shuffle(castOf(players));
  const wolves = seatsWhere(roles, (role) => role === "wolf");
  for (const [seat, role] of roles.entries()) reveal(role, seat);
  reveal(wolves, wolves);
  const lists = { speakers: [], speeches: [], whispers: [], visions: [], events: [] };
  return { roles, alive: roles.map(() => true), day: 1, phase: "night", ...lists, winner: null };
}

function legal_actions({ roles, alive, phase, speakers, visions }, player) {
  if (!alive[player]) return [];
  const aimed = (verb, test) =>
    seatsWhere(alive, (lives, seat) => lives && seat !== player && test(seat)).map((seat) => `${verb} ${seat}`);
  if (phase === "talk") return speakers[0] === player ? ["say", "pass"] : [];
  if (phase === "vote") return [...aimed("vote", () => true), "pass"];
  if (phase === "hunt") return roles[player] === "wolf" ? aimed("attack", (seat) => roles[seat] !== "wolf") : [];
  if (phase === "over" || roles[player] === "villager") return [];
  if (roles[player] === "wolf") return ["whisper", "pass"];
  return [...aimed("inspect", (seat) => !visions.some((vision) => vision.seat === seat)), "pass"];
}

function action_inputs({ seat, alive, day }) {
  // Every role gets the same examples, so a bot's speech does not give it away.
  const others = livingOf(alive).filter((who) => who !== seat);
  const other = others[(seat + day) % others.length];
  const text = { type: "string", minLength: 1, maxLength: LONGEST_TEXT };
  return {
    say: {
      ...text,
      title: "Your speech",
      description: "Everyone hears it.",
      examples: ["I am no wolf.", `I have my doubts about seat ${other}.`],
    },
    whisper: {
      ...text,
      title: "Your whisper",
      description: "Only wolves hear it.",
      examples: ["Let us keep quiet tomorrow.", "We must find the seer."],
    },
  };
}

function check_input(_view, _action, input) {
  return input.trim() ? null : "Write something, or pass.";
}

function remove(state, seat) {
  reveal({ seat, role: state.roles[seat] });
  state.alive[seat] = false;
  const living = livingOf(state.alive);
  const wolves = living.filter((who) => state.roles[who] === "wolf").length;
  state.winner = wolves === 0 ? "village" : 2 * wolves >= living.length ? "wolves" : null;
}

function dawn(state) {
  const living = livingOf(state.alive);
  // Speaking last is an advantage, so the first speaker changes each day.
  const order = living.map((_, at) => living[(at + state.day - 1) % living.length]);
  state.speakers = living.length > MOST_FOR_TWO_ROUNDS ? order : [...order, ...order];
  state.phase = "talk";
}

// A night takes the same number of steps whoever is alive and whatever they do.
function night(state, actions, inputs) {
  const { roles, day } = state;
  const wolves = seatsWhere(roles, (role) => role === "wolf");
  for (const seat of wolves.filter((wolf) => actions[wolf] === "whisper")) {
    keep(state.whispers, reveal({ day, seat, text: inputs[seat] }, wolves), ROOM_FOR_WHISPERS);
  }
  const seer = roles.indexOf("seer");
  const seat = targetOf(actions[seer]);
  if (seat !== null) state.visions.push(reveal({ seat, wolf: roles[seat] === "wolf" }, seer));
  if (day === 1) dawn(state);
  else state.phase = "hunt";
}

function hunt(state, actions) {
  const victim = random.choice(mostNamed(actions.map(targetOf)));
  state.events.push({ day: state.day, victim });
  remove(state, victim);
  dawn(state);
}

function talk(state, inputs) {
  const seat = state.speakers.shift();
  keep(state.speeches, reveal({ day: state.day, seat, text: inputs[seat] }), ROOM_FOR_SPEECHES);
  if (!state.speakers.length) state.phase = "vote";
}

function vote(state, actions) {
  const votes = reveal(actions.map(targetOf));
  const named = mostNamed(votes);
  const banished = named.length === 1 ? named[0] : null;
  state.events.push({ day: state.day, votes, banished });
  if (banished !== null) remove(state, banished);
  if (!state.winner) Object.assign(state, { day: state.day + 1, phase: "night" });
}

function step(state, actions, inputs) {
  if (state.phase === "night") night(state, actions, inputs);
  else if (state.phase === "hunt") hunt(state, actions);
  else if (state.phase === "talk") talk(state, inputs);
  else vote(state, actions);
  const { roles, winner } = state;
  if (winner) Object.assign(state, { phase: "over", speakers: [] });
  const rewards = roles.map((role) => (!winner ? 0 : (role === "wolf") === (winner === "wolves") ? 1 : -1));
  return { state, rewards, terminal: winner !== null };
}

function observe({ roles, alive, day, phase, speakers, speeches, whispers, visions, events, winner }, seat) {
  const role = roles[seat];
  const isWolf = role === "wolf";
  const knows = (who) => winner !== null || who === seat || !alive[who] || (isWolf && roles[who] === "wolf");
  return {
    seat,
    role,
    day,
    phase: phase === "hunt" && !isWolf ? "night" : phase,
    alive,
    roles: roles.map((one, who) => (knows(who) ? one : null)),
    speakers,
    events,
    visions: role === "seer" ? visions : [],
    speeches,
    whispers: isWolf ? whispers : [],
    winner,
  };
}

/** Deals the unknown roles evenly. What others whispered or saw is left blank, since no rule depends on it. */
function sample_state(history) {
  const { observation, legal_actions: legal } = history.at(-1);
  const { role, roles: known, alive, day, phase, speakers, speeches, whispers, visions, events, winner } = observation;
  const roles = [...known];
  for (const { seat, wolf } of visions) roles[seat] ??= wolf ? "wolf" : "villager";
  const left = castOf(roles.length);
  for (const one of roles.filter(Boolean)) left.splice(left.indexOf(one), 1);
  const dealt = random.shuffle(left);
  const hasLooked = role === "seer" && phase === "night" && alive[observation.seat] && !legal.length;
  const lists = { speakers, speeches, whispers, visions, events };
  const cast = roles.map((one) => one ?? dealt.pop());
  return { roles: cast, alive, day, phase: hasLooked ? "hunt" : phase, ...lists, winner };
}

const CLAIM = /\bi(?: am|['’]?m) (?:the |a )?(?:real |true )?seer/i;
const FINDING = /wol[fv]|villager|innocent/i;
const DENIAL = /\b(?:not|no|never)\b|n['’]t/i;
const PRAISE = /\b(?:trust|believe seat|innocent|safe|clear|good|is (?:a villager|the seer))/i;

/** Who has claimed to be the seer, and what each sentence says of the first seat that it names. */
function hear({ speeches, alive }) {
  const [claimants, remarks] = [new Set(), new Map()];
  for (const { day, seat, text } of speeches.filter((speech) => speech.text)) {
    if (CLAIM.test(text)) claimants.add(seat);
    for (const sentence of text.replace(/(day|night) \d+/gi, "").split(/[.!?;,]|\bbut\b/)) {
      const about = Number(sentence.match(/\d+/)?.[0]);
      if (!(about in alive) || about === seat) continue;
      const wolf = DENIAL.test(sentence) === PRAISE.test(sentence);
      const seen = claimants.has(seat) && FINDING.test(sentence);
      // Repeating a thing adds no weight, and a seat's latest suspect replaces its earlier ones.
      remarks.set(`${seat} ${seen || !wolf ? about : ""} ${seen}`, { day, seat, about, wolf, seen });
    }
  }
  return { claimants: [...claimants], remarks: [...remarks.values()] };
}

/** What speaks for or against each seat in the eyes of a villager. Wolves use it too, and so sound like villagers. */
function evidenceOf({ seat: self, day, alive, roles, events, speeches }, { claimants, remarks }) {
  const shown = roles.map((role, who) => (alive[who] ? null : role));
  const isFalse = ({ about, wolf }) => (about === self ? wolf : shown[about] && wolf !== (shown[about] === "wolf"));
  const isLiar = (who) =>
    (shown[who] ? shown[who] !== "seer" : shown.includes("seer") || (who !== self && claimants.includes(self))) ||
    remarks.some((remark) => remark.seat === who && remark.seen && isFalse(remark));
  const believed = claimants.filter((who) => !isLiar(who));
  const evidence = [];
  const note = (about, weight, reason) => evidence.push({ about, weight, reason });
  for (const who of claimants) {
    if (!believed.includes(who)) note(who, 12, "lied about being the seer");
    // A claim that only answers another is the likelier lie.
    else note(who, who === believed[0] ? -3 : 3, "may be a false seer");
  }
  for (const { day: when, seat, about, wolf, seen } of remarks) {
    if (seen && believed.includes(seat)) note(about, (wolf ? 6 : -6) / believed.length, "was named by a seer");
    if (!seen && when === day && alive[seat]) note(about, wolf ? 0.4 : -0.3, seat !== self && "worries me too");
  }
  for (const { votes = [] } of events) {
    for (const [voter, target] of votes.entries()) {
      if (shown[target]) note(voter, shown[target] === "wolf" ? -1.5 : 0.7, "voted against one of us");
    }
  }
  for (const { seat, text } of speeches) if (text === null) note(seat, 0.3, "has been quiet");
  return evidence;
}

/** A wolf that poses as the seer stands by what it has said, and makes up one finding for each further night. */
function falseVisions({ seat: self, day, alive, roles }, remarks, suspect) {
  const told = remarks
    .filter(({ seat, seen }) => seat === self && seen)
    .map(({ about, wolf }) => ({ seat: about, wolf }));
  for (const seat of new Set([suspect, ...random.shuffle(livingOf(alive))])) {
    if (told.length >= day || seat === self || told.some((vision) => vision.seat === seat)) continue;
    const mayAccuse = told.filter(({ wolf }) => wolf).length < wolvesAmong(alive.length) && roles[seat] !== "wolf";
    told.push({ seat, wolf: seat === suspect && mayAccuse && random.int(4) > 0 });
  }
  return told;
}

function botSpeech(view, { claimants, remarks }, evidence, suspect) {
  const { seat, role, day, alive, roles, visions } = view;
  const isNamed = remarks.some(({ about, wolf, seen }) => about === seat && wolf && seen);
  const seerIsDead = roles.some((one, who) => one === "seer" && !alive[who]);
  const reveals = role === "seer" && (day > 1 || claimants.length || visions.some(({ wolf }) => wolf));
  const poses = role === "wolf" && !seerIsDead && (isNamed ? random.int(2) : !claimants.length && !random.int(6));
  if (reveals || poses || claimants.includes(seat)) {
    const findings = (role === "seer" ? visions : falseVisions(view, remarks, suspect))
      .toSorted((one, other) => one.seat - other.seat)
      .map(({ seat: who, wolf }) => `Seat ${who} is ${wolf ? "" : "not "}a wolf.`);
    return ["I am the seer.", ...findings].join(" ");
  }
  const [best] = evidence
    .filter(({ about, weight, reason }) => about === suspect && weight > 0 && reason)
    .sort((one, other) => other.weight - one.weight);
  if (best) return `Seat ${suspect} ${best.reason}. ${random.choice(["That has my vote.", "I say we vote that way."])}`;
  return `${random.choice(["I have my doubts about", "I have a bad feeling about", "My guess is"])} seat ${suspect}.`;
}

function bot_action({ observation: view, legal_actions: legal }) {
  const { seat, role, day, phase, alive, roles, visions, whispers } = view;
  if (phase === "night" && role === "wolf") {
    const greets = day === 1 && wolvesAmong(alive.length) > 1;
    return greets ? { action: "whisper", input: "Name a seat on any later night, and I will attack it." } : "pass";
  }
  const heard = hear(view);
  const evidence = evidenceOf(view, heard);
  // Hunches count for more in talk than in the vote, so that the first speaker does not settle the day.
  const scores = alive.map(() => random.int(100) / (phase === "talk" ? 40 : 400));
  for (const { about, weight } of evidence) scores[about] += weight;
  for (const vision of visions) scores[vision.seat] += vision.wolf ? 100 : -100;
  // A wolf turns on another only when that one is past saving.
  for (const who of seatsWhere(roles, (one) => one === "wolf")) scores[who] -= 5;
  const others = livingOf(alive).filter((who) => who !== seat);
  const ranked = others.sort((one, other) => scores[other] - scores[one]);
  if (phase === "talk") return { action: "say", input: botSpeech(view, heard, evidence, ranked[0]) };
  if (phase === "vote") return `vote ${ranked[0]}`;
  const firstOf = (verb, seats) => seats.map((who) => `${verb} ${who}`).find((action) => legal.includes(action));
  if (phase === "night") return firstOf("inspect", ranked) ?? "pass";
  const named = whispers.flatMap((whisper) => (whisper.day === day && whisper.text.match(/\d+/g)) || []);
  return firstOf("attack", [...named, ...heard.claimants, ...ranked.reverse()]);
}

// The latest lines stay in sight until they have about this many rows on a phone.
const ROWS_IN_SIGHT = 7;
const PORTRAITS = {
  wolf: "M4 2l5 5h6l5-5 1 11-5 4-2 5h-4l-2-5-5-4zM7 11l3 3 .6-2zM17 11l-3.6 1 .6 2zM10.5 18l1.5 2 1.5-2z",
  seer: "M1 12Q12-1 23 12 12 25 1 12zM12 7.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM12 10a2 2 0 110 4 2 2 0 010-4z",
  villager: "M12 2l11 10h-3v9h-6v-6h-4v6H4v-9H1z",
};

const portrait = (role) =>
  `<svg viewBox="0 0 24 24" aria-hidden="true"><path fill="currentColor" fill-rule="evenodd" d="${PORTRAITS[role] ?? ""}"/></svg>`;
const disc = (seat) => `<span class="ui-disc" style="--colour: var(--seat-${seat})" aria-hidden="true">${seat}</span>`;
const articleOf = (role) => (role === "seer" ? "the" : "a");
const nameOf = (view, who) => (who === view.seat ? "You" : `Seat ${who}`);

function promptOf({ seat, role, phase, alive, speakers, winner }) {
  if (winner) return winner === "wolves" ? "The wolves have taken the village." : "The last wolf is gone.";
  if (phase === "talk") {
    const now = speakers[0] === seat ? "It is your turn to speak." : `Seat ${speakers[0]} is speaking.`;
    return `${now} ${speakers.length > 1 ? `${speakers.length - 1} more before the vote.` : "Then comes the vote."}`;
  }
  if (!alive[seat]) return "You are out, and can only watch.";
  if (phase === "vote") return "Choose a seat to banish.";
  if (phase === "hunt") return "Choose tonight's victim.";
  if (role === "wolf") return "Only wolves hear your whisper.";
  return role === "seer" ? "Choose a seat, to learn if it is a wolf." : "You sleep until dawn.";
}

function tileOf(view, who) {
  const { seat, role, phase, alive, roles, speakers, visions } = view;
  const vision = visions.find((one) => one.seat === who);
  const known = roles[who] ?? (vision ? (vision.wolf ? "wolf" : "villager") : null);
  const verbs = { vote: "vote", hunt: known !== "wolf" && "attack", night: role === "seer" && !vision && "inspect" };
  const verb = alive[seat] && alive[who] && who !== seat && verbs[phase];
  const note = known ?? (speakers[0] === who ? "speaking" : "");
  const inside = `${disc(who)}<span><b>${nameOf(view, who)}</b><small>${alive[who] ? "" : "† "}${note}</small></span>`;
  const look = `tile ${known ?? ""} ${alive[who] ? "" : "dead"} ${speakers[0] === who ? "speaking" : ""}`;
  if (!verb) return `<div class="${look}">${inside}</div>`;
  const label = `${{ vote: "Vote for", attack: "Attack", inspect: "Inspect" }[verb]} seat ${who}${known ? `, ${known}` : ""}`;
  return `<button class="ui-plain ${look}" data-action="${verb} ${who}" title="${label}">${inside}</button>`;
}

/** A player's words are always in a bubble under the speaker's name, and the game's never are. */
function messageLine(view, { seat, text }, secret) {
  if (text === null) return `<li class="quiet">${nameOf(view, seat)} said nothing.</li>`;
  return `<li class="message ${secret ? "secret" : ""}" style="--voice: var(--seat-${seat})">${disc(seat)}
    <div><b>${nameOf(view, seat)} ${secret ? "whispered to the wolves" : "said"}</b><bdi>${escape_html(text)}</bdi></div></li>`;
}

function eventLine(view, { day, victim, votes, banished }) {
  const who = (seat) => `${nameOf(view, seat).toLowerCase()}, ${articleOf(view.roles[seat])} ${view.roles[seat]}`;
  if (!votes) return `<li class="event"><b>Night ${day}: the wolves killed ${who(victim)}.</b></li>`;
  const tallies = seatsWhere(votes, (_, seat) => votes.includes(seat)).map((seat) => {
    const voters = seatsWhere(votes, (target) => target === seat);
    return `<span>Against ${seat}: ${voters.length > 1 ? "seats" : "seat"} ${voters.join(", ")}</span>`;
  });
  return `<li class="event"><b>Day ${day}: the village banished ${banished === null ? "nobody" : who(banished)}.</b>
    <div class="tallies">${tallies.join("")}</div></li>`;
}

/** The lines in sight and the earlier ones, both newest first. */
function linesOf(view) {
  const rowsOf = ({ text }) => (text === null ? 1 : 2 + text.length / 35);
  const timed = [
    ...view.whispers.map((one) => [one.day * 4, rowsOf(one), messageLine(view, one, true)]),
    ...view.speeches.map((one) => [one.day * 4 + 2, rowsOf(one), messageLine(view, one, false)]),
    ...view.events.map((one) => [one.day * 4 + (one.votes ? 3 : 1), one.votes ? 5 : 2, eventLine(view, one)]),
  ];
  const [latest, earlier] = [[], []];
  let used = 0;
  for (const [, rows, line] of timed.sort(([one], [other]) => one - other).reverse()) {
    (used < ROWS_IN_SIGHT ? latest : earlier).push(line);
    used += rows;
  }
  return [latest, earlier];
}

function controlsOf({ seat, role, phase, alive }) {
  const pass = (words) => `<button data-action="pass">${words}</button>`;
  if (!alive[seat]) return "";
  if (phase === "talk") return `<button class="ui-primary" data-action="say">Say something</button>${pass("Pass")}`;
  if (phase === "vote") return pass("Pass on this vote");
  if (phase !== "night" || role === "villager") return "";
  return role === "wolf"
    ? `<button class="ui-primary" data-action="whisper">Whisper</button>${pass("Pass")}`
    : pass("Pass");
}

function render(view) {
  const { role, day, phase, alive, winner } = view;
  const dark = phase === "night" || phase === "hunt" || winner === "wolves";
  const title = winner ? `The ${winner} ${winner === "wolves" ? "win" : "wins"}` : `${dark ? "Night" : "Day"} ${day}`;
  const wolves = wolvesAmong(alive.length) - seatsWhere(view.roles, (one, who) => one === "wolf" && !alive[who]).length;
  const [latest, earlier] = linesOf(view);
  const controls = controlsOf(view);
  return {
    html: `<div class="ui-stack">
      <div class="sky ${dark ? "dark" : ""}"><i class="orb"></i>
        <div class="title"><b>${title}</b>${livingOf(alive).length} alive, ${wolves} ${wolves === 1 ? "wolf" : "wolves"}</div>
        <div class="role">${portrait(role)}<span>You are ${articleOf(role)} <b>${role}</b></span></div>
        <svg class="roofs" viewBox="0 0 400 14" preserveAspectRatio="none" aria-hidden="true"><path fill="currentColor"
          d="M0 14v-3h22l5-9 5 9h5l4-7 4 7h60V7l8-5 8 5v4h9V8l7-4 7 4v3h42V5l4-5 4 5v2h14l4 4h30V7l8-5 8 5v4h70l4-8 4 8h6l5-10 5 10h48v3z"/></svg></div>
      <div class="village">${alive.map((_, who) => tileOf(view, who)).join("")}</div>
      <div class="ui-row"><span>${promptOf(view)}</span>${controls ? `<span class="ui-row">${controls}</span>` : ""}</div>
      ${latest.length ? `<ul aria-label="Latest first">${latest.join("")}</ul>` : ""}
      ${earlier.length ? `<details><summary>${earlier.length} earlier</summary><ul>${earlier.join("")}</ul></details>` : ""}
    </div>`,
    css: `
      .ui-stack { gap: 10px }
      .sky { position: relative; display: flex; align-items: center; gap: 10px; width: 100%; padding: 10px 14px 20px;
        border-radius: 16px; overflow: hidden; background: #c8e4f4; color: #17303f; font-size: 13px; text-align: left }
      .sky.dark { background: #1d2148; color: #eceeff }
      .orb { flex: none; width: 34px; height: 34px; border-radius: 50%; background: #ffc83d; box-shadow: 0 0 0 5px #ffc83d55 }
      .dark .orb { background: none; box-shadow: inset 9px -4px 0 #f6efc8 }
      .title { flex: 1 }
      .title b { display: block; font: 700 clamp(17px, 3.5vw, 24px) / 1.15 Georgia, serif; font-variant-numeric: lining-nums }
      .role { display: flex; align-items: center; gap: 7px; line-height: 1.15 }
      .role b { display: block; font-size: 17px }
      .role svg { width: 32px; height: 32px }
      .roofs { position: absolute; bottom: 0; left: 0; width: 100%; height: 16px; color: #5d8f6b }
      .dark .roofs { color: #0c0e26 }
      .village { display: flex; flex-wrap: wrap; justify-content: center; gap: 5px; width: 100% }
      .tile { display: flex; align-items: center; gap: 6px; width: 116px; min-height: 46px; padding: 2px 7px;
        border: 2px solid transparent; border-radius: 12px; background: var(--sunken); font-size: 14px; font-weight: 400;
        line-height: 1.15; text-align: left; white-space: nowrap }
      .tile small { display: block; color: var(--muted); font-size: 12px }
      .tile.wolf small { color: var(--bad); font-weight: 700 }
      .tile[aria-disabled="false"] { border-color: var(--accent); background: var(--surface) }
      .tile[aria-disabled="false"]:hover, .speaking { border-color: var(--accent); box-shadow: 0 0 0 2px var(--accent) }
      .dead { border: 2px dashed var(--line); background: none }
      .dead b { color: var(--muted); text-decoration: line-through }
      .dead .ui-disc { filter: grayscale(1) }
      ul { display: grid; grid-template-columns: minmax(0, 1fr); gap: 7px; width: min(100%, 620px); margin: 0 auto;
        padding: 0; list-style: none; font-size: 14px }
      .message { display: flex; gap: 8px; text-align: left }
      .message div { min-width: 0 }
      .message b { display: block; color: var(--muted); font-size: 12px }
      bdi { display: block; width: fit-content; max-width: 100%; padding: 4px 11px; border: 1.5px solid var(--voice);
        border-radius: 3px 14px 14px; overflow: hidden; overflow-wrap: anywhere; font: italic 15px / 1.35 Georgia, serif }
      .secret bdi { border-style: dashed; background: #1d2148; color: #eceeff }
      .quiet { padding-left: 36px; color: var(--muted); font-size: 13px; text-align: left }
      .event { padding: 6px 10px; border-radius: 8px; background: var(--sunken) }
      .tallies { display: flex; flex-wrap: wrap; justify-content: center; gap: 0 16px; color: var(--muted); font-size: 13px }
      details { width: 100% }
      summary { padding: 3px; color: var(--muted); font-size: 14px; cursor: pointer }
      @media (max-width: 520px) {
        .tile { gap: 4px; width: calc((100% - 10px) / 3); min-height: 44px; padding: 2px 4px; --size: 24px }
      }`,
  };
}
