const meta = {
  name: "Word Scouts",
  players: [4, 8],
  rules: `Lead your team to its words with clues of a single word, and keep clear of the pit.

Even seats are the Sun team and odd seats the Moon team. Seats 0 and 1 are the guides, and the others are scouts. Of the 20 words, 7 are Sun's, 6 are Moon's, 6 are empty and one is the pit. Only the guides see which. Sun starts.

- The guide gives a clue: one word, and a count of the team's words that it points to. It may not be a word on the board, a form of one, or a compound made with one.
- The team's scouts take turns to uncover a word. While they find their own they may go on, up to one more than the count. After the first they may stop.
- An empty word or one of the other team's ends the turn. The pit loses the game at once.

A team wins when all its words are uncovered, whoever uncovered the last. Each winner scores 1 and each loser loses 1. The clues are the only talk.`,
  agent_notes: `A guide's id is clue, and its input is { word, count }. The word has 2 to 20 Latin letters and nothing else. A scout's ids are "guess <word>" and stop.

In the observation, team is sun or moon, role is guide or scout, and players is the number of seats. cards has each word, whether it is found, and its owner: sun, moon, empty, pit, or null if you may not see it. left is how many words each team still needs. clues is oldest first. Each is { seat, text, count, guesses }, where text is that guide's own word and guesses are the words uncovered for it. guesses_left is 0 while a guide thinks. turn is the seat to move, and winner is a team or null.`,
  utility: "general",
  visibility: "revealed",
  talk: "never",
  max_steps: 60,
};

// Each line is a theme, which can serve as a clue, and its words. A word is in one theme or two.
const THEMES = `
fruit: apple cherry lemon mango melon peach plum orange grape olive
vegetable: carrot onion potato cabbage bean radish leek pumpkin pepper turnip
bakery: bread cake muffin flour oven pie biscuit yeast dough waffle
drink: coffee tea juice milk cider cocoa water wine soda straw
spice: pepper ginger salt clove nutmeg mint mustard garlic curry vanilla
kitchen: oven kettle spoon fork knife plate sink ladle apron fridge
bird: eagle owl robin swan crane parrot penguin duck feather nest
insect: ant beetle moth wasp cricket bee locust flea hive cocoon
ocean: whale shark coral wave squid crab tide seal oyster pearl
farm: barn tractor sheep goat hay plough pig duck straw fence
safari: lion zebra giraffe hippo rhino cheetah hyena jeep leopard gazelle
pet: dog cat hamster rabbit parrot mouse collar leash kennel puppy
tree: oak maple willow pine birch bark trunk acorn palm root
flower: rose tulip daisy lily poppy orchid violet petal pollen vase
weather: rain thunder fog cloud wind storm hail frost rainbow breeze
winter: snow frost sledge scarf icicle mitten skate igloo blizzard ski
space: comet planet rocket star orbit galaxy meteor crater eclipse alien
landscape: valley canyon cliff river desert glacier volcano island meadow crater
music: piano violin drum flute trumpet guitar choir melody organ harp
theatre: stage actor curtain mask ticket script opera ballet costume puppet
sport: tennis cricket rugby golf hockey medal referee racket ski coach
toy: doll kite marble puzzle robot balloon puppet dice whistle rattle
school: teacher pencil lesson chalk ruler exam desk pupil satchel library
computer: mouse screen keyboard cable printer virus chip robot laptop pixel
tool: hammer saw drill wrench chisel nail ladder shovel pliers axe
building: tower castle barn temple museum cottage palace library igloo hotel
furniture: table chair sofa shelf bed desk lamp mirror chest curtain
clothing: jacket scarf boot glove shirt sock belt collar apron skirt
body: elbow knee heart tooth shoulder palm nail chest pupil foot
hospital: nurse doctor bandage needle fever virus surgeon pill crutch organ
vehicle: train bus bicycle tractor taxi truck jeep coach tram scooter
ship: anchor sail mast captain harbour deck compass cabin ferry pirate
money: coin bank wallet wage tax loan gold price purse debt
metal: iron copper silver gold steel tin bronze rust magnet zinc
jewel: diamond ruby pearl emerald crown ring necklace amber opal bracelet
royalty: king queen crown throne castle palace prince knight ruler duke
magic: wizard witch dragon wand potion spell giant fairy goblin ghost
crime: thief judge prison police ransom alibi pirate witness fraud spy
colour: orange violet amber purple crimson green yellow indigo silver olive
camping: tent torch rope map compass blanket canoe trail flask hammock
`;
// Plurals that no ending explains.
const IRREGULAR = { mice: "mouse", teeth: "tooth", feet: "foot", dice: "die" };
const TEAMS = ["sun", "moon"];
const KEY = { sun: 7, moon: 6, empty: 6, pit: 1 };
const CARDS = 20;
// A board from few themes has words that one clue can join.
const THEMES_PER_BOARD = 10;

const teamOf = (seat) => TEAMS[seat % 2];
const ownersOf = (counts) => Object.entries(counts).flatMap(([owner, count]) => Array(count).fill(owner));
const foundFor = (cards, owner) => cards.filter((card) => card.found && card.owner === owner).length;
const leftFor = (cards, owner) => KEY[owner] - foundFor(cards, owner);

/** Searches the list where it stands, which costs less than splitting it. */
function themesOf(word) {
  const themes = [];
  for (let at = THEMES.indexOf(` ${word}`); at >= 0; at = THEMES.indexOf(` ${word}`, at + 1)) {
    const start = THEMES.lastIndexOf("\n", at) + 1;
    if (" \n".includes(THEMES[at + word.length + 1])) themes.push(THEMES.slice(start, THEMES.indexOf(":", start)));
  }
  return themes;
}

function drawn(items, count) {
  const left = [...items];
  return Array.from({ length: count }, () => left.splice(random.int(left.length), 1)[0]);
}

function init(_seed, { players }) {
  const lines = drawn(THEMES.trim().split("\n"), THEMES_PER_BOARD);
  const words = reveal(drawn(new Set(lines.flatMap((line) => line.split(" ").slice(1))), CARDS));
  const owners = reveal(random.shuffle(ownersOf(KEY)), [0, 1]);
  const cards = words.map((word, at) => ({ word, found: false, owner: owners[at] }));
  return { players, cards, clues: [], guesses_left: 0, turn: 0, winner: null };
}

function legal_actions({ cards, clues, guesses_left, turn }, player) {
  if (player !== turn) return [];
  if (!guesses_left) return ["clue"];
  const guesses = cards.filter(({ found }) => !found).map(({ word }) => `guess ${word}`);
  return clues.at(-1).guesses.length ? [...guesses, "stop"] : guesses;
}

/** What a word shares with its plural, its tenses and the like. It need not be a word itself. */
function stemOf(word) {
  return (Object.hasOwn(IRREGULAR, word) ? IRREGULAR[word] : word)
    .replace(/(?<=..[aeiou]|..l)ves$/, "f")
    .replace(/(?<=...)(ies|ied|ing|ers?|est|ed|es|ly|s)$/, "")
    .replace(/(?<=..)[eiy]$/, "")
    .replace(/(.)\1+/g, "$1");
}

/** Three letters turn up by chance in too many words, as "ant" does in "plant", so they count only at the start. */
const isPartOf = (part, whole) =>
  part.length > 3 ? whole.includes(part) : part.length === 3 && whole.startsWith(part);

/** The word on the board that a clue in plain small letters is too close to, if any. */
function clashOf(clue, cards) {
  const stem = stemOf(clue);
  return cards.find(({ word }) => isPartOf(word, clue) || isPartOf(clue, word) || stemOf(word) === stem)?.word;
}

function action_inputs({ team, cards, left, guesses_left }) {
  if (guesses_left) return {};
  // These come from the covered words and not from the key, so whoever sees them learns nothing.
  const themes = new Set(cards.flatMap(({ word, found }) => (found ? [] : themesOf(word))));
  const examples = [];
  for (const theme of [...themes, "anything"]) if (examples.length < 3 && !clashOf(theme, cards)) examples.push(theme);
  const word = { type: "string", title: "One word", minLength: 2, maxLength: 20, examples };
  const count = { type: "integer", title: "How many words it points to", minimum: 1, maximum: left[team] };
  return { clue: { type: "object", title: "Your clue", properties: { word, count } } };
}

function check_input({ cards }, _action, { word }) {
  // Accents, wide letters and other alphabets could otherwise spell a word on the board.
  const plain = word
    .normalize("NFKD")
    .replace(/(?<=[a-z])[\u0300-\u036f]{1,2}/gi, "")
    .toLowerCase();
  if (!/^[a-z]{2,}$/.test(plain)) return "A clue is one word in Latin letters, with no spaces, digits or signs.";
  const clash = clashOf(plain, cards);
  return clash ? `That is too close to "${clash}", which is on the board.` : null;
}

/** A team's scouts guess in rotation, which carries on from one clue to the next. */
function nextScout({ players, clues }) {
  const guide = clues.at(-1).seat;
  const made = clues.reduce((sum, { seat, guesses }) => sum + (seat === guide ? guesses.length : 0), 0);
  return guide + 2 + 2 * (made % Math.floor((players - 1 - guide) / 2));
}

function uncover(state, word) {
  const { cards, clues, turn } = state;
  const card = cards.find((one) => one.word === word);
  card.found = true;
  clues.at(-1).guesses.push(word);
  const owner = reveal(card.owner);
  state.guesses_left = owner === teamOf(turn) ? state.guesses_left - 1 : 0;
  state.winner = owner === "pit" ? teamOf(turn + 1) : (TEAMS.find((team) => !leftFor(cards, team)) ?? null);
}

function step(state, action, input) {
  reveal([action, input]);
  if (action === "clue") {
    state.clues.push({ seat: state.turn, text: input.word, count: input.count, guesses: [] });
    state.guesses_left = input.count + 1;
  } else if (action === "stop") state.guesses_left = 0;
  else uncover(state, action.split(" ")[1]);
  const { players, winner } = state;
  if (winner) Object.assign(state, { guesses_left: 0, turn: null });
  else state.turn = state.guesses_left ? nextScout(state) : 1 - (state.turn % 2);
  const rewards = Array.from({ length: players }, (_, seat) => (!winner ? 0 : teamOf(seat) === winner ? 1 : -1));
  return { state, rewards, terminal: winner !== null };
}

function observe({ players, cards, clues, guesses_left, turn, winner }, seat) {
  const seesKey = seat < 2 || winner !== null;
  return {
    seat,
    team: teamOf(seat),
    role: seat < 2 ? "guide" : "scout",
    players,
    cards: cards.map(({ word, found, owner }) => ({ word, found, owner: found || seesKey ? owner : null })),
    left: { sun: leftFor(cards, "sun"), moon: leftFor(cards, "moon") },
    clues,
    guesses_left,
    turn,
    winner,
  };
}

/** Deals the rest of the key evenly. It does not read the clues. */
function sample_state(history) {
  const { players, cards: seen, clues, guesses_left, turn, winner } = history.at(-1).observation;
  const rest = random.shuffle(Object.keys(KEY).flatMap((owner) => Array(leftFor(seen, owner)).fill(owner)));
  const cards = seen.map((card) => ({ ...card, owner: card.owner ?? rest.pop() }));
  return { players, cards, clues, guesses_left, turn, winner };
}

// Other words that the house bot takes as a clue to each theme.
const HINTS = `
fruit = food sweet juicy ripe orchard banana berry pear jam eat
vegetable = food salad soup garden veggie tomato plant eat
bakery = food bake dessert sweet pastry breakfast toast eat
drink = beverage liquid thirst cup glass bottle beer sip
spice = flavour flavor herb season taste spicy hot
kitchen = cook chef cutlery utensil dish dinner appliance
bird = animal fly wing beak egg flight
insect = animal bug fly sting pest honey spider
ocean = sea fish beach marine swim water
farm = animal field cow horse crop livestock harvest
safari = animal africa wild zoo savanna jungle mammal tiger
pet = animal fur kitten vet paw
tree = plant wood forest leaf branch
flower = plant garden bloom blossom bouquet spring
weather = sky climate forecast lightning wet sun
winter = cold ice freeze christmas arctic
space = sky moon astronaut universe astronomy sun
landscape = nature mountain geography earth terrain hill
music = instrument song sing orchestra band sound concert
theatre = theater drama play show perform dance film
sport = game ball athlete olympic team football
toy = play game child kid fun
school = class learn study student education book
computer = technology tech internet software digital electronic machine
tool = hardware workshop carpenter repair fix build
building = house home architecture structure roof
furniture = room house home seat sit bedroom
clothing = clothes wear fashion dress outfit garment
body = anatomy arm leg hand limb bone human
hospital = medicine medical sick ill health injury patient
vehicle = transport car wheel drive road ride travel
ship = boat sailor navy nautical port sea
money = cash finance pay rich economy dollar
metal = element alloy ore shiny mine
jewel = gem jewellery jewelry precious stone treasure
royalty = royal monarch noble kingdom medieval princess
magic = fantasy myth monster sorcery fairytale
crime = law court criminal jail steal detective trial
colour = color paint shade hue red blue
camping = outdoors hike adventure explore survival
`;

/** The themes that a clue names, or else those that list it. */
function themesMeant(text) {
  const clue = text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^a-z]/g, "");
  if (THEMES.includes(`\n${clue}:`)) return [clue];
  const stem = stemOf(clue);
  // Only words that start alike are stemmed, which saves most of the time.
  const alike = new Set((THEMES + HINTS).match(new RegExp(`\\b${stem.slice(0, 2)}\\w*`, "g")));
  const known = [...alike].filter((word) => stemOf(word) === stem || (word.length > 4 && clue.startsWith(word)));
  const lines = (THEMES + HINTS).split("\n").map((line) => line.replace(":", " "));
  return lines
    .filter((line) => known.some((word) => ` ${line} `.includes(` ${word} `)))
    .map((line) => line.split(" ")[0]);
}

/** The theme with the most of the team's words, for the least risk that a scout picks another of its words. */
function botClue({ team, cards }, covered, examples) {
  const themes = new Set(covered.flatMap((card) => (card.owner === team ? card.themes : [])));
  const options = random.shuffle([...themes]).map((theme) => {
    const owners = covered.filter((card) => card.themes.includes(theme)).map(({ owner }) => owner);
    const count = owners.filter((owner) => owner === team).length;
    const harm = owners.reduce((sum, owner) => sum + (owner === team ? 0 : ({ empty: 0.3, pit: 8 }[owner] ?? 1)), 0);
    return { theme, count, worth: count / (owners.length - count + 1) - (harm * count) / owners.length };
  });
  for (const { theme, count } of options.sort((one, other) => other.worth - one.worth)) {
    const names = HINTS.match(new RegExp(`^${theme} =.*`, "m"))[0].split(/\W+/);
    const word = names.find((name) => !clashOf(name, cards) && themesMeant(name).every((meant) => meant === theme));
    if (word) return { word, count };
  }
  return { word: examples[0], count: 1 };
}

/** Where the latest clue says nothing to it, it goes by the clues of both teams that still have words to find. */
function botGuess({ team, cards, clues }, covered) {
  const leads = clues.flatMap((clue, at) => {
    const [side, themes] = [teamOf(clue.seat), themesMeant(clue.text)];
    const fits = (word) => themesOf(word).some((theme) => themes.includes(theme));
    const since = clues.slice(at).flatMap(({ guesses }) => guesses);
    const found = cards.filter(({ word, owner }) => owner === side && since.includes(word) && fits(word)).length;
    const weight = at === clues.length - 1 ? 4 : side === team ? 1 : -1;
    // Once a clue's count is met, its other words are likely to be somebody else's.
    return { themes, weight: found < clue.count ? weight : side === team ? -1 : 0 };
  });
  const rated = random.shuffle(covered).map(({ word, themes }) => {
    const fitting = leads.filter((lead) => lead.themes.some((theme) => themes.includes(theme)));
    return { word, score: fitting.reduce((sum, { weight }) => sum + weight, 0) };
  });
  const best = rated.reduce((one, other) => (other.score > one.score ? other : one));
  return best.score > 0 || !clues.at(-1).guesses.length ? `guess ${best.word}` : "stop";
}

function bot_action({ observation: view, inputs }) {
  const covered = view.cards.filter(({ found }) => !found).map((card) => ({ ...card, themes: themesOf(card.word) }));
  if (view.role === "scout") return botGuess(view, covered);
  return { action: "clue", input: botClue(view, covered, inputs.clue.properties.word.examples) };
}

const NAMES = { sun: "Sun", moon: "Moon", empty: "Empty", pit: "The pit" };
// Each owner has a shape as well as a colour.
const MARKS = {
  sun: "M8 0l1.8 3.6 3.9-1.3-1.3 3.9L16 8l-3.6 1.8 1.3 3.9-3.9-1.3L8 16l-1.8-3.6-3.9 1.3 1.3-3.9L0 8l3.6-1.8-1.3-3.9 3.9 1.3z",
  moon: "M7 1a7 7 0 108 8A6 6 0 017 1z",
  empty: "M3 7h10v2H3z",
  pit: "M1 3l2-2 5 5 5-5 2 2-5 5 5 5-2 2-5-5-5 5-2-2 5-5z",
};

const markOf = (owner) =>
  `<svg viewBox="0 0 16 16" role="img" aria-label="${NAMES[owner]}"><path fill="currentColor" d="${MARKS[owner]}"/></svg>`;

function promptOf({ seat, guesses_left, turn, winner }) {
  if (winner) return `${NAMES[winner]} wins.`;
  if (!guesses_left) return turn === seat ? "Give your scouts a clue." : `${NAMES[teamOf(turn)]}'s guide is thinking.`;
  const left = `${guesses_left} ${guesses_left === 1 ? "guess" : "guesses"} left`;
  return turn === seat ? `Choose a word: ${left}.` : `Seat ${turn} is choosing: ${left}.`;
}

function render(view) {
  const { seat, team, role, players, cards, left, clues, guesses_left, turn, winner } = view;
  const cardOf = ({ word, found, owner }) => {
    const look = `word ${owner ?? ""} ${found ? "found" : ""}`;
    const face = `<span>${word}</span>${owner ? markOf(owner) : ""}`;
    if (role === "scout" && !found && !winner) {
      return `<button class="ui-plain ${look}" data-action="guess ${word}">${face}</button>`;
    }
    return `<div class="${look}" role="img" aria-label="${word}: ${NAMES[owner] ?? "unknown"}, ${found ? "uncovered" : "covered"}">${face}</div>`;
  };
  const sideOf = (side, guide) => {
    const names = Array.from({ length: players }, (_, who) => who).filter((who) => who % 2 === guide);
    const [first, ...scouts] = names.map((who) => (who === seat ? "you" : who));
    return `<div class="side ${side} found ${turn !== null && teamOf(turn) === side ? "moving" : ""}">
      <b>${markOf(side)} ${NAMES[side]}: ${left[side]} left</b>
      <small><span>Guide: ${first}</span> <span>${scouts.length > 1 ? "Scouts" : "Scout"}: ${scouts.join(", ")}</span></small></div>`;
  };
  // A guide's word is always in a bubble after the team's name, and the game's words never are.
  const clueOf = ({ seat: guide, text, count, guesses }) => {
    const finds = guesses.map((word) => {
      const owner = cards.find((card) => card.word === word)?.owner ?? "empty";
      return `<span class="find found ${owner}">${markOf(owner)} ${word}</span>`;
    });
    return `<div class="clue ${teamOf(guide)}"><small>${NAMES[teamOf(guide)]}'s guide said</small>
      <bdi>${escape_html(text)}</bdi><b>for ${count}</b>${finds.join("")}</div>`;
  };
  const [latest, ...earlier] = clues.map(clueOf).reverse();
  const control =
    role === "guide"
      ? '<button class="ui-primary" data-action="clue">Give a clue</button>'
      : '<button data-action="stop">Stop guessing</button>';
  return {
    html: `<div class="ui-stack">
      <div class="sides">${TEAMS.map(sideOf).join("")}</div>
      <div class="latest ${guesses_left ? "live" : ""}">
        ${latest ?? `<small>You are ${role === "guide" ? "the guide" : "a scout"} of the ${NAMES[team]} team.</small>`}</div>
      <div class="words">${cards.map(cardOf).join("")}</div>
      <div class="ui-row"><span>${promptOf(view)}</span>${winner ? "" : control}</div>
      ${earlier.length ? `<details><summary>Earlier clues</summary>${earlier.join("")}</details>` : ""}
    </div>`,
    css: `
      .ui-stack { gap: 10px }
      .sun { --strong: #f2b134; --on: #2e1f00; --tint: #f2b13438 }
      .moon { --strong: #4a5cc5; --on: #ffffff; --tint: #6478f038 }
      .empty { --strong: #8f918a; --on: #141512; --tint: transparent }
      .pit { --strong: #a3231b; --on: #ffffff; --tint: #d9392e38 }
      svg { width: 13px; height: 13px; vertical-align: -1px }
      .sides { display: grid; grid-template-columns: 1fr 1fr; gap: 8px; width: 100% }
      .side { display: grid; align-content: center; padding: 5px 4px; border-radius: 12px; line-height: 1.3 }
      .side small { font-size: 12px }
      .side span { display: inline-block; margin-inline: 3px }
      .moving { outline: 2px solid var(--ink); outline-offset: 2px }
      .words { display: grid; grid-template-columns: repeat(5, minmax(0, 1fr)); gap: clamp(4px, 1vw, 8px); width: 100% }
      .word { display: grid; place-content: center; justify-items: center; gap: 2px; height: clamp(52px, 9.5vw, 72px);
        border: 2px solid var(--strong, var(--line)); border-radius: 10px; background: var(--tint, var(--sunken));
        font-size: clamp(12px, 2.4vw, 18px); font-weight: 600; line-height: 1.2 }
      .word.empty:not(.found) { border-color: var(--line) }
      .word[aria-disabled="false"] { box-shadow: 0 2px 0 var(--line) }
      .word[aria-disabled="false"]:hover { border-color: var(--accent) }
      .found { background: var(--strong); color: var(--on) }
      .word.found span { font-weight: 400; text-decoration: line-through }
      .latest { display: grid; align-content: center; min-height: 40px }
      .latest small, .clue small { color: var(--muted); font-size: 14px }
      .clue { display: flex; flex-wrap: wrap; align-items: center; justify-content: center; gap: 4px 8px }
      bdi { padding: 2px 12px; border: 2px solid var(--strong); border-radius: 14px 14px 14px 3px; overflow: hidden;
        overflow-wrap: anywhere; font: italic 16px / 1.35 Georgia, serif }
      .live bdi { font-size: 22px }
      .find { padding: 1px 8px; border-radius: 6px; font-size: 13px }
      details { width: 100% }
      details .clue { margin-top: 8px }
      summary { padding: 3px; color: var(--muted); font-size: 14px; cursor: pointer }
      @media (max-width: 520px) {
        .words { grid-template-columns: repeat(4, minmax(0, 1fr)) }
      }`,
  };
}
