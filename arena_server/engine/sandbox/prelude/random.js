// The keyed stream behind `random`. Stored episodes replay through this file: its output must never change.

const WORD_RANGE = 2 ** 32;
const FIRST_BOT_STREAM = 2 ** 31;
const CHACHA_CONSTANTS = [0x61707865, 0x3320646e, 0x79622d32, 0x6b206574];

// biome-ignore format: a column round, and then a diagonal one
const QUARTER_ROUNDS = [
  [0, 4, 8, 12], [1, 5, 9, 13], [2, 6, 10, 14], [3, 7, 11, 15],
  [0, 5, 10, 15], [1, 6, 11, 12], [2, 7, 8, 13], [3, 4, 9, 14],
];

/**
 * `(keyWords, counter, stream)` to one ChaCha20 block (RFC 8439) as sixteen words. The nonce is the stream's number
 * followed by zeros. The rounds are written out over local variables, which QuickJS runs far faster than an array.
 */
const chachaBlock = (() => {
  const input = [...CHACHA_CONSTANTS, ...Array.from({ length: 8 }, (_, n) => `key[${n}]`), "counter", "stream", 0, 0];
  const mix = (sum, addend, rotated, bits) =>
    `x${rotated} ^= x${sum} = (x${sum} + x${addend}) | 0; x${rotated} = (x${rotated} << ${bits}) | (x${rotated} >>> ${32 - bits});`;
  const rounds = QUARTER_ROUNDS.map(
    ([a, b, c, d]) => mix(a, b, d, 16) + mix(c, d, b, 12) + mix(a, b, d, 8) + mix(c, d, b, 7),
  );
  const body = `var ${input.map((word, n) => `x${n} = ${word} | 0`)};
    for (var round = 0; round < 10; round++) { ${rounds.join("")} }
    return [${input.map((word, n) => `(x${n} + ${word}) >>> 0`)}];`;
  return Function("key", "counter", "stream", body);
})();

/** A key is hex, or its little-endian words already. */
function keyWords(hex) {
  if (typeof hex !== "string") return hex;
  const words = [];
  for (let at = 0; at < hex.length; at += 8) {
    const word = Number.parseInt(hex.slice(at, at + 8), 16);
    words.push((word << 24) | ((word & 0xff00) << 8) | ((word >>> 8) & 0xff00) | (word >>> 24));
  }
  return words;
}

/** Returns `draw(n)`, uniform below n, which appends each `[n, value]` to `draws`. */
function openStream([key, stream, forced], draws, firstBlock) {
  let words;
  let block = firstBlock;
  let used = 0;
  const nextWord = () => {
    if (!block || (used > 0 && used % 16 === 0)) {
      words ??= keyWords(key);
      block = chachaBlock(words, used / 16, stream);
    }
    return block[used++ % 16];
  };
  return (n) => {
    const unbiasedBelow = WORD_RANGE - (WORD_RANGE % n);
    let word = nextWord();
    while (word >= unbiasedBelow) word = nextWord();
    const value = (forced[draws.length] ?? word) % n;
    draws.push([n, value]);
    return value;
  };
}

/**
 * The index of the `random` seat's choice among `count`, as in random_streams.py. `place` counts among the turn's
 * movers. `blocks` keeps each place's block, and the caller empties it every 16 turns.
 */
function uniformChoice(key, blocks, place, turn, count) {
  blocks[place] ??= chachaBlock(key, turn >> 4, FIRST_BOT_STREAM + place);
  return Math.floor((blocks[place][turn % 16] * count) / WORD_RANGE);
}

/** The game's `random`, in which everything reduces to `draw(n)`. */
function createRandom(draw) {
  const int = (n) => {
    if (!Number.isInteger(n) || n < 1 || n > WORD_RANGE) {
      throw new RangeError(`random.int(n) needs a whole number from 1 to 2**32, not ${String(n)}`);
    }
    return draw(n);
  };
  return {
    int,
    choice(items) {
      if (!Array.isArray(items) || items.length === 0) throw new TypeError("random.choice needs a non-empty array");
      return items[int(items.length)];
    },
    shuffle(items) {
      if (!Array.isArray(items)) throw new TypeError("random.shuffle needs an array");
      const result = [...items];
      for (let place = 0; place < result.length - 1; place++) {
        const other = place + int(result.length - place);
        const item = result[other];
        result[other] = result[place];
        result[place] = item;
      }
      return result;
    },
  };
}
