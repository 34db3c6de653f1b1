"""Stored episodes replay from their seed, so the literal values here must never change."""

import struct
from collections import Counter

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

from arena_server.engine import seeds
from arena_server.engine.sandbox.calls import Call, Chance, Program
from tests.support.games import game_source

KEY = bytes(range(32))


def draw(worker, expression, chance):
    program = Program(game_source(init=f"return {expression};"))
    return worker.run(program, [Call("init", "[0]", chance, inspect=True)])[0]


def keystream_words(key, stream, count):
    nonce = struct.pack("<4I", 0, stream, 0, 0)
    keystream = Cipher(algorithms.ChaCha20(key, nonce), None).encryptor().update(bytes(4 * count))
    return list(struct.unpack(f"<{count}I", keystream))


@pytest.mark.parametrize("stream", [0, 1, 99_999])
def test_the_stream_is_chacha20(worker, stream):
    result = draw(worker, "Array.from({ length: 50 }, () => random.int(2 ** 32))", Chance(KEY.hex(), stream))
    assert [value for _, value in result.draws] == keystream_words(KEY, stream, 50)


def test_words_that_would_bias_a_draw_are_skipped(worker):
    n = 2**31 + 1
    result = draw(worker, f"Array.from({{ length: 20 }}, () => random.int({n}))", Chance(KEY.hex(), 0))
    assert [value for _, value in result.draws] == [word for word in keystream_words(KEY, 0, 99) if word < n][:20]


def test_fixed_vectors(worker):
    seed = seeds.chosen_seed(7)
    assert seed == "s9725aa3c29e5f5a724fca19eb10eb463"
    assert seeds.init_argument(seed) == 484475856
    expression = "[random.shuffle([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]), random.choice([...'abcdef']), random.int(1000)]"
    assert draw(worker, expression, Chance(seeds.chance_key(seed), 0)).state == '[[7,0,8,4,5,2,9,1,6,3],"e",661]'


def test_an_exported_seed_stands_for_itself():
    seed = seeds.new_seed()
    assert seeds.chosen_seed(seed) == seed
    assert seeds.chosen_seed("7") == seeds.chosen_seed(7) != seeds.chosen_seed(8)


def test_forcing_the_draws_enumerates_each_order_once(worker):
    chances = [Chance(KEY.hex(), 0, [first, second]) for first in range(3) for second in range(2)]
    orders = Counter(draw(worker, "random.shuffle([0, 1, 2])", chance).state for chance in chances)
    assert list(orders.values()) == [1] * 6


def test_forcing_one_draw_keeps_the_others(worker):
    three = "[random.int(1000), random.int(1000), random.int(1000)]"
    free = draw(worker, three, Chance(KEY.hex(), 0)).draws
    assert draw(worker, three, Chance(KEY.hex(), 0, [None, 5])).draws == [free[0], [1000, 5], free[2]]


@pytest.mark.parametrize("use", ["int(0)", "int(1.5)", "int('3')", "int()", "choice([])", "shuffle('abc')"])
def test_misuse_is_a_clear_error(worker, use):
    assert f"random.{use.split('(')[0]}" in draw(worker, f"random.{use}", Chance(KEY.hex(), 0)).error.problem
