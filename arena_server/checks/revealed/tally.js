// What the leak search learns of each call of `reveal` and of `random`, for the report and its warnings.

const EXAMPLE_CHARS = 2000;
const VALUES_KEPT = 60;
const FIELDS_KEPT = 8;

function createTally() {
  const [revealSites, drawSites, missingFromBoards] = [new Map(), new Map(), new Map()];
  const lengths = [];
  const recordIn = (records, key, blank) => records.get(key) ?? records.set(key, blank()).get(key);
  const revealSite = (site) =>
    recordIn(revealSites, site, () => ({
      site,
      audiences: {},
      example: null,
      privateValues: new Map(), // By the turn, and the call's place in the step.
      varies: false,
      repeats: 0, // New deals in which it told some seats only what it had told before.
      shown: 0,
      neverShown: 0,
      unshownExample: null,
    }));
  const audienceIn = (seats, players) => {
    const count = seats ? new Set(seats.filter((seat) => seat >= 0 && seat < players)).size : players;
    return count === players ? "everyone" : (["nobody", "one seat"][count] ?? "some seats");
  };

  const noteReveals = ({ reveals, history }, repeated) => {
    reveals.forEach(([site, text, seats], place) => {
      const record = revealSite(site);
      const audience = audienceIn(seats, history.deal.players);
      record.audiences[audience] = true;
      const isFuller = text.length > (record.example?.length ?? 0) && (record.example?.length ?? 0) < 6;
      if (isFuller) record.example = text.length > EXAMPLE_CHARS ? JSON.stringify(text.slice(0, EXAMPLE_CHARS)) : text;
      if (audience === "everyone" || record.varies) return;
      const [key, value] = [`${history.deal.players} ${history.turn} ${place}`, `${text} ${seats}`];
      const known = record.privateValues.get(key);
      if (known === value) repeated?.add(record);
      else if (known !== undefined) record.varies = true;
      else if (record.privateValues.size < VALUES_KEPT) record.privateValues.set(key, value);
    });
  };

  return {
    noteReveals,
    notePlay({ steps, ended, isNew }) {
      const repeated = new Set();
      for (const step of steps) noteReveals(step, repeated);
      if (isNew) for (const record of repeated) record.repeats++;
      if (ended && lengths.length < 200) lengths.push(steps.length);
    },
    drawSite: (site) => recordIn(drawSites, site, () => ({ site, tries: 0, matters: false })),
    shown(told) {
      revealSite((told[0] ?? told[1])[0]).shown++;
    },
    neverShown([told, toldOther], seat, history) {
      if (!told || told[0] !== toldOther?.[0]) return;
      // A short match may have ended before the view's turn to show it. A hand is often shown sorted.
      const isShort = lengths.filter((length) => length > history.turn + 1).length > lengths.length / 2;
      if (isShort || unordered(told[1]) === unordered(toldOther[1])) return;
      const record = revealSite(told[0]);
      record.neverShown++;
      record.unshownExample ??= { seat, values: [told[1], toldOther[1]].map((text) => text.slice(0, 200)) };
    },
    notOnBoard(observations, seat, history) {
      const [first, second] = observations.map((text) => JSON.parse(text));
      const differs = (key) => JSON.stringify(first[key]) !== JSON.stringify(second?.[key]);
      const key = Object.keys(first ?? {}).find(differs);
      if (missingFromBoards.size >= FIELDS_KEPT && !missingFromBoards.has(key)) return;
      recordIn(missingFromBoards, key, () => ({ count: 0, seat, observations, play: describePlay(history) })).count++;
    },
    summary: () => ({
      reveals: [...revealSites.values()].map(({ privateValues, ...record }) => record),
      draws: [...drawSites.values()],
      missingFromBoards: [...missingFromBoards.values()],
    }),
  };
}
