const meta = {
  name: "Lanternfen card duel",
  players: 2,
  // The file runs afresh for every call, so what is built from the card list waits until it is asked for.
  get rules() {
    return `Raise marsh creatures, feed them energy and outwit a hidden hand to win four lanterns.

Your front creature fights, and three more can wait on the bench. Each turn you draw a card, and then in any order:
- Play young creatures.
- Grow one from an earlier turn into an elder of its element.
- Play one trick.
- Charge one creature with 1 energy.
- Retreat once, by paying energy, to swap with the bench.

Then attack, if you have the energy, or end the turn. Attacking does not use energy up, unless it says so. Ember beats moss, moss beats tide and tide beats ember, for ${ELEMENT_BONUS} more damage.

- A knockout wins 1 lantern, or 2 for an elder.
- You win with ${LANTERNS_TO_WIN} lanterns, or when the opponent has no creature left on the field.
- After round ${LAST_ROUND}, more lanterns win.

Pick any card in your hand to read it. The card guide on the board has them all.`;
  },
  get agent_notes() {
    return `Each seat shuffles its own copy of one 28-card deck, two of each card below, and draws 5, of which at least 2 are young creatures. Seat 0 starts, and has nothing to attack on its first turn. The winner scores +1 and the loser -1, and equal lanterns after the last round draw.

${FINE_POINTS.map((point) => `- ${point}`).join("\n")}

The cards:
- ${Object.keys(CARDS).map(cardRule).join("\n- ")}

Slot 0 is the front, and 1 to 3 are the bench. The ids are "play <young creature>", "play <elder> <slot>", "play <trick>" (with " <slot>" if it takes one), "charge <slot>", "retreat <slot>", "promote <slot>", "attack <name>" (with " <slot>" if it hits any foe) and "end".

In the observation, turn is the seat to move (null at the end), used lists which of charge, trick and retreat it has spent, this_turn tells what it has done so far, and hand is your cards. Each of you and opponent has lanterns, hand_size, deck_size, discard, last_turn (an account of its last finished turn) and field: four slots, each null or a creature with card, hp (what is left), energy and marks ("new" if played this turn, "poisoned", "guarded", "roused"). winner is a seat, or null.`;
  },
  utility: "zero_sum",
  visibility: "revealed",
  get actions() {
    const plays = Object.entries(CARDS).flatMap(([id, card]) =>
      card.elder || card.target ? aimed(`play ${id}`, card.target === "foe" ? BENCH : SLOTS) : `play ${id}`,
    );
    const attacks = Object.entries(ATTACKS).flatMap(([id, attack]) =>
      attack.anyFoe ? aimed(`attack ${id}`, SLOTS) : `attack ${id}`,
    );
    const moves = [...aimed("charge", SLOTS), ...aimed("retreat", BENCH), ...aimed("promote", BENCH)];
    return [...plays, ...moves, ...attacks, "end"];
  },
};

const LANTERNS_TO_WIN = 4;
const LAST_ROUND = 15;
const MOST_ENERGY = 4;
const ELEMENT_BONUS = 1;
const OPENING_HAND = 5;
const OPENING_YOUNG = 2;
const GUARD = 2;
const WARCRY_BONUS = 2;
const TONIC_HEALING = 4;
const SLOTS = [0, 1, 2, 3];
const BENCH = [1, 2, 3];
const BEATS = { ember: "moss", moss: "tide", tide: "ember" };

// For the agents' notes and the board's card guide.
const FINE_POINTS = [
  "A young creature goes into your first empty slot. Your first turn must begin with one.",
  "If your front creature was knocked out, you must first promote a benched one.",
  "An elder keeps the young creature's damage and energy, and loses its poison. The young card is discarded.",
  `A creature holds up to ${MOST_ENERGY} energy. To retreat, the front creature pays its retreat cost.`,
  "An attack hits the front foe, unless it hits any foe. Its element adds nothing if it does no damage.",
  "A poisoned creature takes 1 damage at the end of each of its opponent's turns.",
  "A creature that goes to the bench loses its poison and guard.",
  "Warcry stays with the creature that was roused, and kindle passes over creatures whose energy is full.",
];

const CARDS = {
  wickfox: { element: "ember", hp: 6, retreat: 1, attacks: ["nip", "sparks"] },
  glowmoth: { element: "ember", hp: 5, retreat: 0, attacks: ["kindle", "scorch"] },
  pyrelynx: { element: "ember", hp: 11, retreat: 1, attacks: ["maul", "wildfire"], elder: true },
  puddlehop: { element: "tide", hp: 7, retreat: 1, attacks: ["splash", "skim"] },
  reedpike: { element: "tide", hp: 7, retreat: 1, attacks: ["lunge", "undertow"] },
  stormheron: { element: "tide", hp: 11, retreat: 1, attacks: ["spear", "tempest"], elder: true },
  capling: { element: "moss", hp: 6, retreat: 1, attacks: ["spores", "sap"] },
  thornhog: { element: "moss", hp: 7, retreat: 2, attacks: ["curl", "tumble"] },
  oakshell: { element: "moss", hp: 13, retreat: 2, attacks: ["bask", "quake"], elder: true },
  firefly: { text: "Give one of your creatures 1 extra energy", target: "friend" },
  forage: { text: "Draw 2 cards" },
  lure: { text: "Swap a benched foe with the front foe", target: "foe" },
  tonic: { text: `Heal one of your creatures by ${TONIC_HEALING} and cure its poison`, target: "friend" },
  warcry: { text: `Rouse your front creature: its attack does ${WARCRY_BONUS} more this turn` },
};

const ATTACKS = {
  nip: { cost: 1, damage: 2 },
  sparks: { cost: 2, damage: 1, coins: 2, perHead: 2 },
  kindle: { cost: 1, damage: 1, kindles: true },
  scorch: { cost: 2, damage: 4, burns: 1 },
  maul: { cost: 2, damage: 4 },
  wildfire: { cost: 3, damage: 7, burns: 2 },
  splash: { cost: 1, damage: 2 },
  skim: { cost: 2, damage: 2, anyFoe: true },
  lunge: { cost: 1, damage: 0, coins: 1, perHead: 4 },
  undertow: { cost: 3, damage: 3, drains: true },
  spear: { cost: 2, damage: 3, anyFoe: true },
  tempest: { cost: 3, damage: 2, coins: 3, perHead: 2 },
  spores: { cost: 1, damage: 1, poisons: true },
  sap: { cost: 2, damage: 2, heals: 1 },
  curl: { cost: 1, damage: 1, guards: true },
  tumble: { cost: 2, damage: 2, coins: 1, perHead: 2 },
  bask: { cost: 2, damage: 3, heals: 1 },
  quake: { cost: 4, damage: 5, benchDamage: 1 },
};

const aimed = (action, slots) => slots.map((slot) => `${action} ${slot}`);
const titled = (id) => id[0].toUpperCase() + id.slice(1);
const isYoung = (id) => "element" in CARDS[id] && !CARDS[id].elder;
const wholeDeck = () => Object.keys(CARDS).flatMap((id) => [id, id]);
const takeOut = (cards, id) => cards.splice(cards.indexOf(id), 1);
const beats = (creature, target) => BEATS[CARDS[creature.card].element] === CARDS[target.card].element;

function attackEffect(attack) {
  if (attack.coins === 1) return `flip a coin: +${attack.perHead} on heads`;
  if (attack.coins) return `flip ${attack.coins} coins: +${attack.perHead} per heads`;
  if (attack.kindles) return "first benched friend gains 1 energy";
  if (attack.burns) return `spends ${attack.burns} energy`;
  if (attack.anyFoe) return "hits any foe";
  if (attack.drains) return "the foe loses 1 energy";
  if (attack.poisons) return "poisons the foe";
  if (attack.heals) return `heals itself by ${attack.heals}`;
  if (attack.guards) return `guards: attacks on it do ${GUARD} less next turn`;
  return attack.benchDamage ? `also ${attack.benchDamage} to each benched foe` : "";
}

function cardRule(id) {
  const card = CARDS[id];
  if (card.text) return `${id} (trick${card.target ? ", takes a slot" : ""}): ${card.text}.`;
  const attacks = card.attacks.map((name) => {
    const attack = ATTACKS[name];
    const effect = attackEffect(attack);
    return `${name} (${attack.cost} energy) does ${attack.damage}${effect && `, ${effect}`}`;
  });
  const kind = `${card.elder ? "elder" : "young"} ${card.element}`;
  return `${id} (${kind}, ${card.hp} hp, retreat ${card.retreat}): ${attacks.join("; ")}.`;
}

/** Splits cards at random into a hand of `size`, with at least `young` young creatures, and a deck. */
function deal(cards, size, young) {
  const rest = [...cards];
  const promised = Array.from({ length: young }, () => takeOut(rest, random.choice(rest.filter(isYoung)))[0]);
  const deck = random.shuffle(rest);
  return { hand: [...promised, ...deck.splice(0, size - young)].sort(), deck };
}

/** The seat learns its new hand, and not the order in which the cards came. */
function draw(state, count) {
  const drawn = state.decks[state.turn].splice(0, count);
  const hand = [...state.hands[state.turn], ...drawn].sort();
  state.hands[state.turn] = reveal(hand, state.turn);
}

function init() {
  const deals = [0, 1].map(() => deal(wholeDeck(), OPENING_HAND, OPENING_YOUNG));
  const state = {
    hands: deals.map(({ hand }) => hand),
    decks: deals.map(({ deck }) => deck),
    sides: deals.map(() => ({ lanterns: 0, field: SLOTS.map(() => null), discard: [], last_turn: [] })),
    round: 1,
    turn: 0,
    used: [],
    this_turn: [],
    winner: null,
  };
  draw(state, 1);
  reveal(state.hands[1], 1);
  return state;
}

/** The mover's actions. The board calls this too, so it takes only what the mover can see. */
function choices(hand, field, foes, used) {
  const own = (test) => SLOTS.filter((slot) => field[slot] && test(field[slot]));
  const bench = BENCH.filter((slot) => field[slot]);
  const held = [...new Set(hand)];
  const front = field[0];
  if (!front) return bench.length ? aimed("promote", bench) : held.filter(isYoung).map((id) => `play ${id}`);

  const chargeable = own(({ energy }) => energy < MOST_ENERGY);
  const hurt = own(({ card, hp, marks }) => hp < CARDS[card].hp || marks.includes("poisoned"));
  const foesIn = (slots) => slots.filter((slot) => foes[slot]);
  const plays = held.flatMap((id) => {
    const action = `play ${id}`;
    const { element, elder } = CARDS[id];
    if (elder) {
      const ready = ({ card, marks }) => isYoung(card) && CARDS[card].element === element && !marks.includes("new");
      return aimed(action, own(ready));
    }
    if (element) return field.includes(null) ? action : [];
    if (used.includes("trick")) return [];
    if (id === "firefly") return aimed(action, chargeable);
    if (id === "tonic") return aimed(action, hurt);
    return id === "lure" ? aimed(action, foesIn(BENCH)) : action;
  });
  const { retreat, attacks } = CARDS[front.card];
  return [
    ...plays,
    ...aimed("charge", used.includes("charge") ? [] : chargeable),
    ...aimed("retreat", used.includes("retreat") || front.energy < retreat ? [] : bench),
    ...attacks
      .filter((id) => foes[0] && front.energy >= ATTACKS[id].cost)
      .flatMap((id) => (ATTACKS[id].anyFoe ? aimed(`attack ${id}`, foesIn(SLOTS)) : `attack ${id}`)),
    "end",
  ];
}

function legal_actions({ hands, sides, used, turn }, player) {
  return player === turn ? choices(hands[player], sides[player].field, sides[1 - player].field, used) : [];
}

function observe({ hands, decks, sides, round, turn, used, this_turn, winner }, player) {
  const side = (seat) => ({ hand_size: hands[seat].length, deck_size: decks[seat].length, ...sides[seat] });
  const [you, opponent] = [side(player), side(1 - player)];
  return { seat: player, round, turn, used, this_turn, hand: hands[player], you, opponent, winner };
}

function mark(creature, name) {
  if (!creature.marks.includes(name)) creature.marks.push(name);
}

function unmark(creature, ...names) {
  if (creature) creature.marks = creature.marks.filter((name) => !names.includes(name));
}

function heal(creature, most) {
  const healed = Math.min(most, CARDS[creature.card].hp - creature.hp);
  creature.hp += healed;
  return healed;
}

function bringForward(field, slot) {
  unmark(field[0], "poisoned", "guarded");
  [field[0], field[slot]] = [field[slot], field[0]];
  return titled(field[0].card);
}

/** Plays a trick, and says what it did. */
function playTrick(state, id, slot) {
  const { field } = state.sides[state.turn];
  if (id === "forage") {
    draw(state, 2);
    return "drew 2 cards";
  }
  if (id === "lure") return `${bringForward(state.sides[1 - state.turn].field, slot)} is dragged to the front`;
  const creature = field[slot];
  const name = titled(creature.card);
  if (id === "firefly") return `${name} now has ${++creature.energy} energy`;
  if (id === "warcry") {
    mark(creature, "roused");
    return `${name} is roused`;
  }
  unmark(creature, "poisoned");
  return `${name} heals ${heal(creature, TONIC_HEALING)}`;
}

function playCard(state, id, slot) {
  const { field, discard } = state.sides[state.turn];
  const card = CARDS[id];
  takeOut(state.hands[state.turn], id);
  if (isYoung(id)) {
    const free = field.indexOf(null);
    field[free] = { card: id, hp: card.hp, energy: 0, marks: ["new"] };
    return `Played ${titled(id)} to the ${free ? "bench" : "front"}.`;
  }
  const spent = card.elder ? field[slot].card : id;
  discard.push(spent);
  discard.sort();
  if (card.elder) {
    field[slot].card = id;
    field[slot].hp += card.hp - CARDS[spent].hp;
    unmark(field[slot], "poisoned");
    return `Grew ${titled(spent)} into ${titled(id)}.`;
  }
  state.used.push("trick");
  return `Played ${titled(id)}: ${playTrick(state, id, slot)}.`;
}

/** What changes an attack's damage, as [amount, reason] pairs. */
function modifiers(attacker, target) {
  return [
    beats(attacker, target) && [ELEMENT_BONUS, "element"],
    attacker.marks.includes("roused") && [WARCRY_BONUS, "roused"],
    target.marks.includes("guarded") && [-GUARD, "guard"],
  ].filter(Boolean);
}

function damageDone(attack, heads, attacker, target) {
  const base = attack.damage + heads * (attack.perHead ?? 0);
  return base && Math.max(0, base + modifiers(attacker, target).reduce((sum, [amount]) => sum + amount, 0));
}

function useAttack(state, id, slot) {
  const { field } = state.sides[state.turn];
  const foes = state.sides[1 - state.turn].field;
  const [attack, attacker, target] = [ATTACKS[id], field[0], foes[slot]];
  const [name, foe] = [titled(attacker.card), titled(target.card)];
  const tell = (sentence) => state.this_turn.push(sentence);

  const flips = Array.from({ length: attack.coins ?? 0 }, () => random.choice(["heads", "tails"]));
  if (attack.coins) reveal(flips);
  const damage = damageDone(attack, flips.filter((flip) => flip === "heads").length, attacker, target);
  target.hp -= damage;
  const reasons = modifiers(attacker, target).map(([amount, why]) => `${amount > 0 ? "+" : ""}${amount} ${why}`);
  const missed = attack.damage === 0 && !flips.includes("heads");
  const outcome = missed ? "a miss" : `${damage} damage${reasons.length ? ` (${reasons.join(", ")})` : ""}`;
  tell(`${name} used ${titled(id)} on ${slot ? "benched " : ""}${foe}: ${[...flips, outcome].join(", ")}.`);

  const friend = attack.kindles && field.find((one, at) => at > 0 && one && one.energy < MOST_ENERGY);
  if (friend) tell(`${titled(friend.card)} now has ${++friend.energy} energy.`);
  if (attack.burns) {
    attacker.energy -= attack.burns;
    tell(`${name} spent ${attack.burns} energy.`);
  }
  if (attack.drains && target.energy > 0) {
    target.energy--;
    tell(`${foe} lost 1 energy.`);
  }
  if (attack.poisons) mark(target, "poisoned");
  if (attack.heals && attacker.hp < CARDS[attacker.card].hp) tell(`${name} healed ${heal(attacker, attack.heals)}.`);
  if (attack.guards) {
    mark(attacker, "guarded");
    tell(`${name} is on guard.`);
  }
  const shaken = attack.benchDamage ? foes.slice(1).filter(Boolean) : [];
  for (const creature of shaken) creature.hp -= attack.benchDamage;
  if (shaken.length) tell(`Each benched foe took ${attack.benchDamage} damage.`);
}

/** Only the waiting seat's creatures are ever hurt, so only the mover can win here, short of the last round. */
function finishTurn(state) {
  const mover = state.turn;
  const [own, other] = [state.sides[mover], state.sides[1 - mover]];
  const front = other.field[0];
  if (front?.hp > 0 && front.marks.includes("poisoned")) {
    front.hp--;
    state.this_turn.push(`${titled(front.card)} took 1 damage from poison.`);
  }
  for (const slot of SLOTS) {
    unmark(own.field[slot], "new", "roused");
    unmark(other.field[slot], "guarded");
    const fallen = other.field[slot];
    if (!fallen || fallen.hp > 0) continue;
    const prize = CARDS[fallen.card].elder ? 2 : 1;
    own.lanterns += prize;
    other.field[slot] = null;
    other.discard = [...other.discard, fallen.card].sort();
    state.this_turn.push(`Knocked out ${titled(fallen.card)} for ${prize === 1 ? "1 lantern" : "2 lanterns"}.`);
  }
  own.last_turn = state.this_turn;
  state.this_turn = [];
  state.used = [];

  if (own.lanterns >= LANTERNS_TO_WIN || (front && !other.field.some(Boolean))) {
    state.winner = mover;
    state.turn = null;
  } else if (mover === 1 && state.round === LAST_ROUND) {
    if (own.lanterns !== other.lanterns) state.winner = own.lanterns > other.lanterns ? 1 : 0;
    state.turn = null;
  } else {
    state.round += mover;
    state.turn = 1 - mover;
    draw(state, 1);
  }
}

function step(state, action) {
  const [verb, subject, aim = 0] = reveal(action).split(" ");
  const { field } = state.sides[state.turn];
  const tell = (sentence) => state.this_turn.push(sentence);
  if (verb === "play") tell(playCard(state, subject, Number(aim)));
  else if (verb === "promote") tell(`Sent ${bringForward(field, subject)} to the front.`);
  else if (verb === "charge") {
    state.used.push("charge");
    tell(`Charged ${titled(field[subject].card)} to ${++field[subject].energy} energy.`);
  } else if (verb === "retreat") {
    state.used.push("retreat");
    field[0].energy -= CARDS[field[0].card].retreat;
    tell(`Pulled ${titled(field[0].card)} back for ${bringForward(field, subject)}.`);
  } else {
    if (verb === "attack") useAttack(state, subject, Number(aim));
    else tell("Ended the turn.");
    finishTurn(state);
  }
  const rewards = [0, 1].map((seat) => (state.winner === null ? 0 : seat === state.winner ? 1 : -1));
  return { state, rewards, terminal: state.turn === null };
}

/** Every card that was played stays in sight, so the latest observation holds all that the seat knows. */
function sample_state(history, player) {
  const { hand, you, opponent, round, turn, used, this_turn, winner } = history.at(-1).observation;
  const played = ({ field, discard }) => [...field.filter(Boolean).map(({ card }) => card), ...discard];
  const without = (cards) => {
    const rest = wholeDeck();
    for (const id of cards) takeOut(rest, id);
    return rest;
  };
  const youngStillHeld = Math.max(0, OPENING_YOUNG - played(opponent).filter(isYoung).length);
  const guess = deal(without(played(opponent)), opponent.hand_size, youngStillHeld);
  const bySeat = (mine, theirs) => (player === 0 ? [mine, theirs] : [theirs, mine]);
  return {
    hands: bySeat(hand, guess.hand),
    decks: bySeat(random.shuffle(without([...played(you), ...hand])), guess.deck),
    sides: bySeat(you, opponent).map(({ hand_size, deck_size, ...side }) => side),
    round,
    turn,
    used,
    this_turn,
    winner,
  };
}

/** Builds up its field and then makes its best attack. It looks no further than the turn in hand. */
function bot_action({ observation: { you, opponent }, legal_actions: legal }) {
  const [field, foes] = [you.field, opponent.field];
  // Damage counts up to what the target has left, and a knockout counts for more.
  const harm = (id, attacker, target) => {
    const { coins = 0, poisons } = ATTACKS[id];
    const worth = (heads) => {
      const damage = damageDone(ATTACKS[id], heads, attacker, target);
      return damage < target.hp ? damage : target.hp + (CARDS[target.card].elder ? 8 : 4);
    };
    const mean = (flips, heads) => (flips ? (mean(flips - 1, heads) + mean(flips - 1, heads + 1)) / 2 : worth(heads));
    return mean(coins, 0) + (poisons && !target.marks.includes("poisoned") ? 1.5 : 0);
  };
  const threat = (attacker, target, energy = attacker.energy) => {
    const ready = CARDS[attacker.card].attacks.filter((id) => target && ATTACKS[id].cost <= energy);
    return Math.max(0, ...ready.map((id) => harm(id, attacker, target)));
  };
  const fitness = (creature) => threat(creature, foes[0], creature.energy + 1) + creature.hp / 4;
  // Energy goes to the front creature until its dearest attack is ready, and then to the bench.
  const hunger = (slot) => {
    const { card, energy, hp } = field[slot];
    return energy < ATTACKS[CARDS[card].attacks.at(-1)].cost ? (slot ? energy + hp / 4 : 9) : -slot;
  };
  // The tens put the turn in order: creatures, tricks and energy come before the attack, which ends it.
  const priority = (action) => {
    const [verb, subject, slot = 0] = action.split(" ");
    if (verb === "end") return 0;
    if (verb === "attack") return 1 + harm(subject, field[0], foes[slot]) - slot / 10;
    if (verb === "promote") return fitness(field[subject]);
    if (verb === "retreat") return fitness(field[subject]) > fitness(field[0]) + 2 ? 60 + fitness(field[subject]) : -1;
    if (verb === "charge") return 50 + hunger(Number(subject));
    if (subject === "forage") return you.deck_size ? 32 : -1;
    if (subject === "firefly") return hunger(Number(slot)) > 0 ? 33 + hunger(Number(slot)) : -1;
    if (subject === "tonic") return CARDS[field[slot].card].hp - field[slot].hp >= 3 ? 36 - slot : -1;
    if (CARDS[subject].element) return 90 + CARDS[subject].hp - slot;
    // Lure and warcry are kept until they make this turn's attack better.
    const [attacker, target] =
      subject === "lure" ? [field[0], foes[slot]] : [{ ...field[0], marks: ["roused"] }, foes[0]];
    const gain = threat(attacker, target) - threat(field[0], foes[0]);
    return gain > 1 ? 32 + gain : -1;
  };
  const priorities = legal.map(priority);
  return legal[priorities.indexOf(Math.max(...priorities))];
}

/** Numbers for a learner. The last 160 spell out the accounts of turns, a telling word each, and can be sliced off. */
function encode_observation({ seat, round, turn, used, this_turn, hand, you, opponent, winner }) {
  const cards = Object.keys(CARDS);
  const creatures = cards.filter((id) => CARDS[id].element);
  const oneHot = (value, values) => values.map((one) => Number(one === value));
  const counts = (pile) => cards.map((id) => pile.filter((card) => card === id).length / 2);
  // Near 1 for each that is there, and a little less for a later one.
  const flags = (list, names) => names.map((name) => (list.includes(name) ? 1 - list.indexOf(name) / 8 : 0));
  const slot = (creature) => [
    ...oneHot(creature?.card, creatures),
    (creature?.hp ?? 0) / 16,
    (creature?.energy ?? 0) / MOST_ENERGY,
    ...flags(creature?.marks ?? [], ["new", "poisoned", "guarded", "roused"]),
  ];
  const side = ({ lanterns, hand_size, deck_size, discard, field }) => [
    lanterns / LANTERNS_TO_WIN,
    hand_size / 16,
    deck_size / 32,
    ...counts(discard),
    ...field.flatMap(slot),
  ];
  const verbs = "played grew sent charged pulled ended used has spent lost healed took knocked";
  const details = "bench front benched heads tails miss element roused guard";
  const words = [...cards, ...Object.keys(ATTACKS), ...`${verbs} ${details}`.split(" ")];
  const account = (sentences, room) => {
    const told = (sentences.join(" ").toLowerCase().match(/\w+/g) ?? [])
      .map((word) => 1 + (word[0] <= "9" ? words.length + Number(word) : words.indexOf(word)))
      .filter(Boolean);
    return told.map((number) => number / 128).concat(Array(room - told.length).fill(0));
  };
  return [
    seat,
    round / 16,
    ...oneHot(turn, [seat, 1 - seat]),
    ...oneHot(winner, [seat, 1 - seat]),
    ...flags(used, ["charge", "trick", "retreat"]),
    ...counts(hand),
    ...side(you),
    ...side(opponent),
    ...account(this_turn, 32),
    ...account(you.last_turn, 64),
    ...account(opponent.last_turn, 64),
  ];
}

function picture(id) {
  const shape = (fill, d) => `<path fill="var(--${fill})" d="${d}"/>`;
  const line = (stroke, width, d) => `<path fill="none" stroke="var(--${stroke})" stroke-width="${width}" d="${d}"/>`;
  const dot = (fill, x, y, r) => `<circle fill="var(--${fill})" cx="${x}" cy="${y}" r="${r}"/>`;
  const eye = (x, y, r = 2.6) => dot("coal", x, y, r) + dot("paper", x + r / 3, y - r / 3, r / 3);
  const mirrored = (...half) => `${half.join("")}<g transform="matrix(-1 0 0 1 64 0)">${half.join("")}</g>`;
  const drawings = {
    wickfox: () => [
      shape("rust", "M32 3c7 8 8 13 4 19h-8c-4-6 2-10 4-19z"),
      shape("orange", "M9 9l17 11h12L55 9l-2 23 6 8-27 18L5 40l6-8z"),
      mirrored(shape("rust", "M13 15l9 7-8 6z"), shape("paper", "M5 40q18-4 27 12v6z"), eye(23, 36)),
      dot("coal", 32, 53, 3.2),
    ],
    glowmoth: () => [
      mirrored(
        shape("rust", "M31 34C10 32 8 54 18 56q11 0 13-16z"),
        shape("orange", "M31 27C22 11 1 8 3 23q3 17 28 14z"),
        dot("paper", 15, 24, 5.5) + dot("rust", 15, 24, 2.5) + dot("gold", 20, 47, 3),
        line("coal", 1.6, "M30 19q-1-9-8-11"),
      ),
      shape("bark", "M32 24c8 4 6 22 0 29-6-7-8-25 0-29z"),
      dot("paper", 32, 23, 7) + mirrored(eye(29, 23, 1.8)),
    ],
    pyrelynx: () => [
      mirrored(shape("orange", "M33 2l-8 12-5-5-3 14-14-1 5 11-7 7 9 5-4 10 13-1 14 9z")),
      mirrored(
        shape("rust", "M33 19l-9 1L12 6l1 26-4 14 10 1q4 10 14 10z"),
        shape("paper", "M33 39q-10 2-9 9t9 7zM15 14l6 8-6 4z"),
        shape("gold", "M17 31l11 4q-7 7-11-4z") + dot("coal", 23, 35, 1.7),
        line("coal", 1.8, "M12 7V2M32 45q-1 6-6 4M28 22l2 7"),
      ),
      shape("coal", "M28 41h8l-4 5z"),
    ],
    puddlehop: () => [
      shape("navy", "M2 54a30 7 0 1 0 60 0 30 7 0 1 0-60 0z"),
      shape("blue", "M9 42c0-27 46-27 46 0q0 13-23 13T9 42z"),
      shape("paper", "M17 52q15-16 30 0-15 6-30 0z"),
      mirrored(dot("blue", 20, 22, 9), dot("paper", 20, 22, 6), eye(21, 22, 3.4), dot("peach", 16, 37, 3)),
      line("coal", 2, "M23 35q9 7 18 0") + shape("blue", "M32 2q8 10 0 12-8-2 0-12z"),
    ],
    reedpike: () => [
      line("leaf", 2.4, "M13 62q3-14-1-24M21 62q-2-8 2-16M52 62q3-8 0-15"),
      shape("navy", "M16 32L2 18l3 14-3 14zM20 25l3-13 15 10zM26 40l1 11 11-10z"),
      shape("blue", "M10 32q20-20 52-2l-13 4 11 4q-30 12-50-6z"),
      shape("paper", "M50 34l3 3 1-4 3 3 1-5z"),
      line("paper", 2, "M22 29v6M28 27v10M34 26v12") + dot("gold", 45, 28, 3.8) + eye(45, 28, 2.2),
    ],
    stormheron: () => [
      shape("blue", "M4 24a8 8 0 0 1 5-14 10 10 0 0 1 18 1 7 7 0 0 1-1 13z"),
      shape("gold", "M14 22h7l-4 8h5L10 45l3-11H9z"),
      line("coal", 2, "M30 50v12M37 50l5 5-5 4") + line("coal", 2.4, "M40 9L29 3"),
      line("paper", 7, "M42 13c-11 8 8 13 0 25"),
      shape("navy", "M46 36q-2 19-34 19 8-5 10-12 10-14 24-7z"),
      line("paper", 1.6, "M38 40q-4 7-14 9M32 39l-6 5"),
      shape("orange", "M46 9l17 7-17 1z") + dot("paper", 42, 12, 6) + eye(43, 11, 1.8),
    ],
    capling: () => [
      shape("paper", "M21 31h22l3 21q0 7-14 7t-14-7z"),
      shape("plum", "M4 31C6-1 58-1 60 31q-28 11-56 0z"),
      dot("paper", 20, 20, 4.5) + dot("paper", 36, 14, 3.5) + dot("paper", 46, 25, 4) + dot("paper", 31, 28, 2.5),
      mirrored(eye(26, 44, 2.3), shape("leaf", "M20 60L7 60l2-10 4 6 3-8z")),
      line("coal", 1.5, "M29 50q3 3 6 0"),
    ],
    thornhog: () => [
      shape("pine", "M7 52l-6-9 7-2-5-11 9 1-1-13 9 5 3-14 7 10 7-11 3 12 10-6-2 13 6 3-6 22z"),
      line("gold", 2, "M15 42l-3-4M22 34l-3-6M31 30v-7M24 46l-4-4M32 40l-1-5"),
      line("bark", 5, "M17 53v3M41 53v3"),
      shape("peach", "M36 53q-2-23 11-22 6 8 14 12-6 11-25 10z"),
      dot("orange", 40, 33, 3.5) + eye(48, 41, 2.3) + dot("coal", 60, 43, 2.6) + dot("rust", 20, 22, 3.4),
    ],
    oakshell: () => [
      line("bark", 5, "M27 34V18"),
      dot("pine", 17, 17, 9) + dot("pine", 37, 17, 9) + dot("leaf", 27, 12, 10.5) + dot("gold", 35, 18, 2),
      line("leaf", 9, "M14 50v7M39 50v7M46 47l8-6") + dot("leaf", 55, 39, 7.5),
      shape("bark", "M3 51c1-30 46-30 47 0z"),
      line("gold", 1.8, "M5 50h43M19 33l-3 9 5 8M34 33l3 9-5 8M16 42h21"),
      shape("leaf", "M12 34q15-13 30 0-7 3-10 0-5 4-10 0-5 3-10 0z") + eye(57, 37, 1.9),
    ],
    firefly: () => [
      dot("gold", 32, 42, 19) + dot("orange", 32, 42, 11),
      mirrored(shape("blue", "M31 26Q8 16 6 31q10 10 25-2z"), line("coal", 1.8, "M30 13q-2-7-8-7")),
      dot("coal", 32, 27, 7.5) + dot("coal", 32, 16, 5.5),
    ],
    forage: () => [
      line("bark", 3.5, "M14 34c0-34 36-34 36 0"),
      dot("rust", 22, 31, 7) + dot("plum", 33, 28, 7) + dot("leaf", 43, 31, 7),
      shape("orange", "M7 33h50l-7 24H14z") + line("bark", 1.8, "M11 41h42M13 49h38M24 34l2 22M40 34l-2 22"),
    ],
    lure: () => [
      line("coal", 1.6, "M36 2v32") + line("coal", 3.6, "M36 34v15c0 14-20 13-19-2l4 4"),
      dot("paper", 36, 22, 11) + shape("rust", "M25 22a11 11 0 0 1 22 0z"),
    ],
    tonic: () => [
      shape("paper", "M26 11h12v13a18 18 0 1 1-12 0z") + shape("bark", "M25 5h14l-2 9H27z"),
      shape("rust", "M17 37h30a15.5 15.5 0 1 1-30 0z") + line("paper", 3, "M32 41v10M27 46h10"),
    ],
    warcry: () => [
      shape("orange", "M4 46q26 2 32-28l14 24Q30 60 5 52z") + line("gold", 3.5, "M36 19l13 22M25 41l5 10"),
      line("bark", 3, "M46 17l5-9M51 24l9-6M55 32l7-1"),
    ],
  };
  return `<svg class="art" viewBox="0 0 64 64" aria-hidden="true">${drawings[id]().join("")}</svg>`;
}

const family = (id) => CARDS[id].element ?? "trick";
const kindOf = (id) => (CARDS[id].elder ? `${family(id)} elder` : family(id));
const bolts = (count) =>
  `<span class="bolts" role="img" aria-label="${count} energy">${"<i></i>".repeat(count)}</span>`;

/** An attack's cost, name and effect. Against a known target, the damage counts every modifier. */
function attackLine(id, attacker, target) {
  const attack = ATTACKS[id];
  const damageWith = (heads) =>
    target ? damageDone(attack, heads, attacker, target) : attack.damage + heads * (attack.perHead ?? 0);
  const damage = attack.coins ? `${damageWith(0)}–${damageWith(attack.coins)}` : damageWith(0);
  return `${bolts(attack.cost)}<b>${titled(id)}</b><b class="damage">${damage}</b>
    <small>${attackEffect(attack)}</small>`;
}

function cardText(id) {
  const { text, hp, retreat, attacks, elder, element } = CARDS[id];
  const facts = text ? `${text}.` : `${hp} hp, retreat ${retreat}${elder ? `, grows from a young ${element}` : ""}`;
  const lines = (attacks ?? []).map((name) => `<div class="attack">${attackLine(name)}</div>`);
  return `<div class="text ${family(id)}"><p><b>${titled(id)}</b> <span class="kind">${kindOf(id)}</span> ${facts}</p>
    ${lines.join("")}</div>`;
}

/** The second clicks that land on one creature. */
function targetsOn(legal, mine, slot, name) {
  return legal.flatMap((action) => {
    const words = action.split(" ");
    const [verb, subject] = words;
    const aimsAtFoe = verb === "attack" || subject === "lure";
    if (words.pop() !== String(slot) || aimsAtFoe === mine) return [];
    const labels = { charge: "Charge", retreat: "Swap in", promote: "Send in", attack: "Hit" };
    const label = labels[verb] ?? (CARDS[subject].elder ? "Grow" : titled(subject));
    const after = verb === "promote" ? "" : `data-after="${words.join(" ")}"`;
    return `<button class="ui-plain target" ${after} data-action="${action}"
      aria-label="${label} ${name} in slot ${slot}"><span>${label}</span></button>`;
  });
}

/** Numbers the copies on a field and then the one in hand, so that a card keeps its key when it is played or swapped. */
const cardKey = (mine, id, before) =>
  `${mine ? "your" : "their"} ${id} ${before.filter((creature) => creature?.card === id).length}`;

function creatureTile(field, slot, mine, foe, legal) {
  const creature = field[slot];
  const place = slot ? "benched" : "front";
  if (!creature) return `<div class="${place} empty">${slot ? "Bench" : "Front"}</div>`;
  const { card: id, hp, energy, marks } = creature;
  const card = CARDS[id];
  const percentLeft = Math.round((100 * hp) / card.hp);
  const badges = marks.map((name) => `<span class="mark ${name}">${name}</span>`);
  const attacks = (slot ? [] : card.attacks).map((name) => {
    const line = attackLine(name, creature, ATTACKS[name].anyFoe ? null : foe);
    const control = `data-${ATTACKS[name].anyFoe ? "pick" : "action"}="attack ${name}"`;
    return mine ? `<button class="attack" ${control}>${line}</button>` : `<div class="attack">${line}</div>`;
  });
  return `<div class="${place} creature ${family(id)} ${card.elder ? "elder" : ""}"
    data-key="${cardKey(mine, id, field.slice(0, slot))}">
    ${picture(id)}
    <div class="facts"><b>${titled(id)}</b><span class="kind">${kindOf(id)}</span>
      <span class="health"><span class="bar" style="--left: ${percentLeft}%"></span>${hp}/${card.hp}</span>
      <span class="tokens">${bolts(energy)}${badges.join("")}</span>
    </div>
    ${attacks.join("")}${targetsOn(legal, mine, slot, titled(id)).join("")}
  </div>`;
}

function account(title, sentences) {
  const items = sentences.map((sentence) => {
    const html = sentence
      .replace(/\b(heads|tails),/g, '<span class="coin $1">$1</span>')
      .replace(/\d+ damage|Knocked out \w+/, "<b>$&</b>");
    return `<span>${html}</span>`;
  });
  return `<p class="account"><span class="ui-label">${title}</span> ${items.join(" ") || "Nothing yet."}</p>`;
}

function advice({ seat, turn, winner, you, opponent, used }) {
  if (turn === null)
    return winner === null ? "The duel is drawn." : `${winner === seat ? "You win" : "The opponent wins"} the duel.`;
  if (turn !== seat) return `The opponent is playing${used.length ? ` (used: ${used.join(", ")})` : ""}.`;
  const benched = you.field.slice(1).some(Boolean);
  if (!you.field[0]) return benched ? "Send a benched creature to the front." : "Pick a young creature to lead.";
  if (!benched) return "Your bench is empty: one knockout would lose the duel.";
  if (!used.includes("charge")) return "Charge a creature and play cards before you finish the turn.";
  return opponent.field[0]
    ? "Attack with your front creature, or end the turn."
    : "No foe yet: end the turn when ready.";
}

function whyNotPlayable(id, { seat, turn, used, you }) {
  const { element, elder } = CARDS[id];
  if (turn !== seat) return turn === null ? "The duel is over." : "It is not your turn.";
  if (!you.field[0]) return "You need a front creature first.";
  if (elder) return `It needs a young ${element} from an earlier turn.`;
  if (element) return "Your field is full.";
  return used.includes("trick") ? "You have played a trick this turn." : "It has no creature to act on.";
}

function render(observation) {
  const { seat, round, turn, used, this_turn, hand, you, opponent } = observation;
  const legal = turn === seat ? choices(hand, you.field, opponent.field, used) : [];
  const half = (title, side, other) => {
    const lanterns = Array.from(
      { length: LANTERNS_TO_WIN },
      (_, at) => `<i class="${at < side.lanterns ? "lit" : ""}"></i>`,
    );
    const tiles = SLOTS.map((slot) => creatureTile(side.field, slot, side === you, other.field[0], legal));
    return `<div class="half"><div class="banner"><b>${title}</b>
      <span class="lanterns" role="img" aria-label="Lanterns: ${side.lanterns}">${lanterns.join("")}</span>
      <small>Hand ${side.hand_size} · Deck ${side.deck_size}</small></div>${tiles.join("")}</div>`;
  };
  const held = [...new Set(hand)];
  const canPlay = (id) => legal.some((action) => action.startsWith(`play ${id}`));
  const cards = held.map((id) => {
    const copies = hand.filter((other) => other === id).length;
    const playable = canPlay(id);
    return `<button class="ui-plain held ${family(id)} ${CARDS[id].elder ? "elder" : ""} ${playable ? "playable" : ""}"
      data-key="${cardKey(true, id, you.field)}" data-pick="play ${id}" data-readable>
      ${picture(id)}<b>${titled(id)}</b><span class="kind">${kindOf(id)}</span>
      ${copies > 1 ? `<span class="copies">×${copies}</span>` : ""}</button>`;
  });
  const trays = held.map((id) => {
    const aims = CARDS[id].elder || CARDS[id].target;
    const next = aims
      ? "<b>Pick a creature above</b>"
      : `<button class="ui-primary" data-action="play ${id}">Play</button>`;
    return `<div class="tray" data-after="play ${id}">${cardText(id)}
      ${canPlay(id) ? next : `<span>${whyNotPlayable(id, observation)}</span>`}</div>`;
  });
  const news =
    turn === 1 - seat && this_turn.length
      ? account("Opponent, so far", this_turn)
      : account("Opponent’s last turn", opponent.last_turn);
  const retreatCost = you.field[0] ? bolts(CARDS[you.field[0].card].retreat) : "";
  const discards = (title, { discard }) => `<p><b>${title}:</b> ${discard.map(titled).join(", ") || "none"}</p>`;
  return {
    html: `<div class="fen">
      <div class="accounts">${account("Your last turn", you.last_turn)}${news}</div>
      <div class="field">${half("You", you, opponent)}${half("Opponent", opponent, you)}</div>
      <div class="moves"><p>${advice(observation)}</p>
        <button data-pick="charge" class="ui-primary">Charge</button>
        <button data-pick="retreat">Retreat ${retreatCost}</button>
        <button data-action="end">End turn</button></div>
      <div class="hand">${cards.join("")}</div>${trays.join("")}
      ${turn === seat && this_turn.length ? account("You, so far", this_turn) : ""}
      <details><summary>Round ${round} of ${LAST_ROUND} · Card guide and discards</summary>
        <p>Ember beats moss, moss beats tide, tide beats ember: +${ELEMENT_BONUS} damage.
          One trick a turn. An elder is worth 2 lanterns.</p>
        ${discards("Your discards", you)}${discards("Opponent’s discards", opponent)}
        <div class="guide">${Object.keys(CARDS).map(cardText).join("")}</div>
        <ul>${FINE_POINTS.map((point) => `<li>${point}</li>`).join("")}</ul></details>
    </div>`,
    css: `
      :root { --coal: #141824; --paper: #fffaf0; --sand: #e9e2d2; --gold: #ffd15c; --orange: #e67e22; --rust: #ad3312;
        --peach: #ffd9b0; --blue: #3d93d6; --navy: #14599c; --leaf: #55a343; --pine: #2a6524; --bark: #7a4d28;
        --plum: #7040a8 }
      .fen { --ink: var(--paper); --muted: #b4c9cb; --sunken: var(--coal); --line: #4a6873;
        --accent: var(--gold); --on-accent: var(--coal);
        display: grid; gap: 10px; padding: clamp(8px, 2vw, 16px); border-radius: 18px; color: var(--ink);
        background: #17323f; font-size: 13px; line-height: 1.3; text-align: left }
      .fen p { margin: 0 }
      .fen :is(:focus-visible, [aria-pressed="true"]) { outline: 3px solid var(--paper); outline-offset: 1px }
      .ember { --deep: var(--rust); --pale: var(--peach) }
      .tide { --deep: var(--navy); --pale: #b5def7 }
      .moss { --deep: var(--pine); --pale: #cfe9a9 }
      .trick { --deep: var(--plum); --pale: #e0d2f7 }
      .accounts, .field, .guide { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr));
        gap: 6px clamp(8px, 2.4vw, 20px) }
      .account { padding: 7px 10px; border-radius: 10px; background: var(--coal); color: var(--muted) }
      .accounts .account:last-child { box-shadow: inset 3px 0 0 var(--orange); color: var(--ink) }
      .account .ui-label { display: block; font-size: 11px }
      .account b { color: var(--accent) }
      .coin { padding: 0 6px; border-radius: 99px; background: var(--sand); color: var(--coal); font-size: 11px;
        font-weight: 700 }
      .heads { background: var(--accent) }
      .half { display: grid; grid-template: auto 1fr auto / repeat(3, minmax(0, 1fr)); gap: 6px }
      .banner, .front { grid-column: 1 / -1 }
      .banner { display: flex; flex-wrap: wrap; align-items: center; gap: 0 8px; font-size: 15px }
      .banner small { margin-left: auto; color: var(--muted); font-size: 12px }
      .lanterns { display: flex; gap: 4px }
      .lanterns i { width: 12px; height: 18px; border: solid var(--line); border-width: 3px 1px; border-radius: 5px;
        transition: background-color 0.6s, box-shadow 0.6s }
      .lanterns .lit { border-color: var(--orange); background: var(--gold); box-shadow: 0 0 9px #ffc93c }
      .empty { display: grid; place-items: center; min-height: 70px; border: 1px dashed var(--line);
        border-radius: 10px;
        color: var(--muted); font-size: 12px }
      .front.empty { min-height: 150px }
      .creature, .held, .text { border: 2px solid transparent; border-radius: 10px; background: var(--paper);
        color: var(--coal) }
      .elder { border-color: var(--gold); box-shadow: 0 0 8px #ffd15c88 }
      .creature { position: relative; display: grid; align-content: start; gap: 4px 8px; padding: 5px }
      .art { display: block; width: 100%; border-radius: 7px; background: var(--pale); stroke-linecap: round;
        stroke-linejoin: round }
      .facts { display: grid; align-content: center; gap: 1px; min-width: 0 }
      .kind { color: var(--deep); font-size: 10px; font-weight: 700; letter-spacing: 0.04em; text-transform: uppercase }
      .health, .tokens { display: flex; align-items: center; gap: 0 4px; font-weight: 700 }
      .tokens { flex-wrap: wrap; min-height: 15px }
      .bar { flex: 1; height: 7px; border-radius: 4px;
        background: linear-gradient(var(--deep) 0 0) 0 / var(--left) 100% no-repeat var(--sand);
        transition: background-size 0.6s }
      .bolts { display: inline-flex; vertical-align: middle }
      .bolts i { width: 10px; height: 14px; background: var(--orange);
        clip-path: polygon(70% 0, 0 58%, 42% 58%, 28% 100%, 100% 38%, 56% 38%) }
      .mark { padding: 0 5px; border-radius: 99px; background: var(--navy); color: var(--paper); font-size: 10px }
      .poisoned { background: var(--plum) }
      .roused { background: var(--rust) }
      .front.creature { grid-template-columns: 104px minmax(0, 1fr); grid-template-rows: auto 1fr 1fr }
      .front .facts { font-size: 15px }
      .front .facts > b { font: 700 21px / 1.1 Georgia, serif }
      .front .art { height: 84px }
      .benched { font-size: 12px }
      .benched .art { height: 40px }
      .benched .kind { font-size: 9px }
      .attack { display: grid; grid-column: 1 / -1; grid-template-columns: auto auto 1fr auto; align-content: center;
        align-items: center; gap: 0 6px; min-height: 36px; padding: 2px 8px; border: 0; border-radius: 7px;
        background: var(--sand); color: var(--coal); font-weight: 400; text-align: left }
      .attack small { font-size: 11px; line-height: 1.15 }
      .damage { grid-area: 1 / 4; font-size: 16px }
      .fen button[aria-disabled="true"] { opacity: 1 }
      .attack[aria-disabled="false"] { background: var(--deep); color: var(--paper); box-shadow: 0 2px 0 #00000055 }
      .fen .attack:is(:focus-visible, [aria-pressed="true"]) { outline-color: var(--coal) }
      button[aria-disabled="false"]:not(.ui-primary) .bolts i { background: var(--gold) }
      .fen button[aria-disabled="false"]:hover { filter: brightness(1.1) }
      .target { position: absolute; inset: -2px; display: grid; place-items: start end; border-radius: 10px;
        box-shadow: 0 0 0 3px var(--accent), 0 0 14px var(--accent) }
      .target span { padding: 3px 8px; border-radius: 0 8px; background: var(--accent); color: var(--on-accent);
        font-size: 12px }
      .moves { display: flex; align-items: center; gap: 6px }
      .moves p { flex: 1; font-size: 14px }
      .moves button { padding: 6px 14px; font-size: 14px; white-space: nowrap }
      .moves [aria-disabled="true"] { border: 1px dashed var(--line); background: none; color: var(--muted);
        font-weight: 400 }
      .hand { display: flex; flex-wrap: wrap; justify-content: center; gap: 6px }
      .held { position: relative; display: grid; width: 84px; padding: 3px; font-size: 12px; text-align: center;
        transition: translate 0.12s }
      .held .art { height: 58px; margin-bottom: 2px }
      .held .kind { font-size: 9px; letter-spacing: 0 }
      .held:not(.playable) { --deep: var(--muted); border-color: transparent; background: var(--coal);
        box-shadow: none; color: var(--muted) }
      .playable:is(:hover, [aria-pressed="true"]) { translate: 0 -4px }
      .copies { position: absolute; top: 0; right: 0; padding: 1px 5px; border-radius: 0 8px; background: var(--coal);
        color: var(--paper) }
      .tray { display: flex; align-items: center; justify-content: center; gap: 10px }
      .tray .text { flex: 0 1 420px }
      .tray > b { flex: 0 0 70px; color: var(--accent) }
      .tray > span { flex: 0 0 90px; color: var(--muted) }
      .text { display: grid; align-content: start; gap: 3px; padding: 6px }
      .text .attack { min-height: 24px }
      summary { padding: 4px 0; color: var(--muted); cursor: pointer; text-align: center }
      .fen details > p { margin: 6px 0 }
      .fen ul { margin: 8px 0 0; padding-left: 18px }
      @media (max-width: 600px) {
        .accounts, .guide { grid-template-columns: 1fr }
        .account { font-size: 12px }
        .half { grid-template: auto 1fr repeat(3, minmax(52px, auto)) / minmax(0, 1fr); gap: 4px }
        .banner { justify-content: space-between; font-size: 14px }
        .banner small { width: 100% }
        .creature { gap: 3px 5px; padding: 3px }
        .front.creature { grid-template-columns: 46px minmax(0, 1fr) }
        .front .art { height: 100%; max-height: 72px }
        .front .facts { font-size: 12px }
        .front .facts > b { font-size: 13px }
        .front .kind { font-size: 9px; letter-spacing: 0 }
        .benched.creature { grid-template-columns: 36px minmax(0, 1fr); align-content: center; align-items: center }
        .benched .facts { gap: 0; line-height: 1.15 }
        .benched .kind { display: none }
        .benched.empty { min-height: 0 }
        .attack { grid-template-columns: auto 1fr auto; gap: 0 3px; min-height: 40px; padding: 2px 5px;
          font-size: 12px }
        .attack small { grid-column: 1 / -1; font-size: 10px }
        .damage { grid-area: 1 / 3; font-size: 14px }
        .target { place-items: end }
        .target span { border-radius: 8px 0 }
        .moves { flex-wrap: wrap }
        .moves p { flex: 1 0 100%; font-size: 13px; text-align: center }
        .moves button { flex: 1; padding: 6px }
        .hand { gap: 4px }
        .held { width: 72px; padding: 2px 1px; font-size: 10px }
        .held .art { height: 40px }
      }`,
  };
}
