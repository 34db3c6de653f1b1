"""What is read from a server must not depend on how its bytes were cut into chunks."""

import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from arena_server.bouts.framing import Frames, server_sent_events
from arena_server.bouts.limits import AtomError
from tests.properties.support import chunked, examples

BOM = b"\xef\xbb\xbf"
EVERY_BYTE = list(range(200))
PIECES = [b"{}", b"[", b"\n", b"\r", b" ", BOM, b"\xef", b"Content-Length: 2", b"content-", b"\r\n\r\n", b"data:", b"x"]
messages = st.lists(st.sampled_from([{}, [1], {"a": "é\u2028\n"}, {"Content-Length: 1": "data:"}]), max_size=3)
cuts = st.lists(st.integers(0, 200), max_size=6) | st.just(EVERY_BYTE)


def frames_in(chunks, choice="auto"):
    frames = Frames(choice)
    for chunk in chunks:
        frames.feed(chunk)
        yield from iter(frames.next, None)


def outcome(frames):
    found = []
    try:
        for frame in frames:
            found.append(frame)
    except AtomError:
        found.append("refused")
    return found


@examples(40)
@given(
    messages,
    st.sampled_from([b"", BOM, b"\r\n", b"\n" + BOM]),
    st.sampled_from([None, b"Content-Length: %d\r\n\r\n", b"Content-Type: x\ncontent-length:%d\n\n"]),
    cuts,
)
@example([{}], BOM, None, [1])
def test_stdio_gives_back_what_was_sent(sent, before, header, cuts):
    bodies = [json.dumps(message, ensure_ascii=False).encode() for message in sent]
    stream = b"".join(before + (header % len(body) + body if header else body + b"\r\n") for body in bodies)
    assert list(map(json.loads, frames_in(chunked(stream, cuts)))) == sent


@examples(40)
@given(
    messages,
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", ": alive\n\n", "id: 1\ndata:\n\n", "event: ping\ndata: 1\n\n", "event: message\n"]),
    st.sampled_from(["\ndata: ", "\ndata:", "\n \ndata\ndata:"]),
    cuts,
)
@example([{}], "\ufeff", "\n", "", "\ndata:", [])
@example([[1]], "", "\r", "", "\ndata:", [])
@example([[1]], "", "\r\n", "event: ping\ndata: 1\n\n", "\n \ndata:", EVERY_BYTE)
def test_an_event_stream_gives_back_what_was_sent(sent, start, newline, noise, between, cuts):
    bodies = [json.dumps(message, indent=1, ensure_ascii=False).replace("\n", between) for message in sent]
    stream = start + "".join(f"{noise}data: {body}\n\n" for body in bodies).replace("\n", newline)
    assert list(map(json.loads, server_sent_events(chunked(stream.encode(), cuts)))) == sent


@examples(60)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map(b"".join), cuts)
@example(b" " + BOM + b"{}\n", [1])
def test_nonsense_reads_the_same_in_any_chunks(stream, cuts):
    for read in (frames_in, server_sent_events):
        assert outcome(read(chunked(stream, cuts))) == outcome(read([stream]))


def test_two_lengths_that_disagree_are_refused():
    with pytest.raises(AtomError, match="usable Content-Length"):
        list(frames_in([b"Content-Length: 2\r\nContent-Length: 4\r\n\r\n{}{}"]))
