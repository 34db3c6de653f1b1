// The keyed stream behind `random`. Stored episodes replay through this file: its output must never change.

const WORD_RANGE = 2 ** 32;
const CHACHA_CONSTANTS = [0x61707865, 0x3320646e, 0x79622d32, 0x6b206574];

function quarterRound(x, a, b, c, d) {
  let [p, q, r, s] = [x[a], x[b], x[c], x[d]];
  p = (p + q) | 0;
  s ^= p;
  s = (s << 16) | (s >>> 16);
  r = (r + s) | 0;
  q ^= r;
  q = (q << 12) | (q >>> 20);
  p = (p + q) | 0;
  s ^= p;
  s = (s << 8) | (s >>> 24);
  r = (r + s) | 0;
  q ^= r;
  x[a] = p;
  x[b] = (q << 7) | (q >>> 25);
  x[c] = r;
  x[d] = s;
}

/** One ChaCha20 block (RFC 8439) as sixteen words. The nonce is the stream's number followed by zeros. */
function chachaBlock(keyWords, counter, stream) {
  const input = [...CHACHA_CONSTANTS, ...keyWords, counter, stream, 0, 0];
  const x = input.slice();
  for (let round = 0; round < 10; round++) {
    quarterRound(x, 0, 4, 8, 12);
    quarterRound(x, 1, 5, 9, 13);
    quarterRound(x, 2, 6, 10, 14);
    quarterRound(x, 3, 7, 11, 15);
    quarterRound(x, 0, 5, 10, 15);
    quarterRound(x, 1, 6, 11, 12);
    quarterRound(x, 2, 7, 8, 13);
    quarterRound(x, 3, 4, 9, 14);
  }
  return x.map((word, place) => (word + input[place]) >>> 0);
}

function littleEndianWords(hex) {
  const words = [];
  for (let at = 0; at < hex.length; at += 8) {
    const byte = (place) => hex.slice(at + 2 * place, at + 2 * place + 2);
    words.push(Number.parseInt(byte(3) + byte(2) + byte(1) + byte(0), 16));
  }
  return words;
}

/** Returns `draw(n)`, uniform below n, which appends each `[n, value]` to `draws`. */
function openStream([key, stream, forced], draws) {
  let keyWords;
  let block;
  let used = 0;
  const nextWord = () => {
    keyWords ??= littleEndianWords(key);
    if (used % 16 === 0) block = chachaBlock(keyWords, used / 16, stream);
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
