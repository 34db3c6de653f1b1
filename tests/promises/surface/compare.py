"""What breaks a program, between two descriptions of the public surface.

A description maps a name, such as "tool take_action > argument action", to its facts. A name may never go, and each
kind of fact may change only in the way that lets more programs work.
"""

import math

INSIDE = " > "

_CEILINGS = ("at most", "longest")
_FLOORS = ("at least", "shortest")
_FIXED = ("default", "position", "is")
_FACTS = {*_CEILINGS, *_FLOORS, *_FIXED, "required", "choices", "demands", "any type"}


def breaks(then, now):
    """A sentence for each. What is inside something that is gone, or new, is not listed again."""
    for name, facts in then.items():
        if name in now:
            yield from (f"{name} {change}." for change in _narrowings(_rounded(name, facts), now[name]))
        elif INSIDE not in name or (_parent(name) in now and "any type" not in now[_parent(name)]):
            yield f"{name} was removed or renamed."
    for name, facts in now.items():
        if name not in then and facts.get("required") and _parent(name) in then:
            yield f"{name} is new, and required."


def growth(then, now):
    return [name for name, facts in now.items() if then.get(name) != facts]


def _parent(name):
    return name.rpartition(INSIDE)[0]


def _rounded(name, facts):
    """An integer that is under 8 is at most 7."""
    rounding = {"at most": math.floor, "at least": math.ceil} if name.endswith(f"{INSIDE}integer") else {}
    return {fact: rounding[fact](value) if fact in rounding else value for fact, value in facts.items()}


def _narrowings(then, now):
    assert now.keys() <= _FACTS, f"No rule compares {now.keys() - _FACTS}"
    if now.get("required") and not then.get("required"):
        yield "is now required"
    if "any type" in then and "any type" not in now:
        yield "no longer takes any type"
    for fact in _FIXED:
        if fact in then and (fact not in now or not _same(then[fact], now[fact])):
            yield f"has changed: {fact} {then[fact]!r} is now {now.get(fact, 'gone')!r}"
    for facts, sign in ((_CEILINGS, 1), (_FLOORS, -1)):
        for fact in facts:
            if fact in now and (fact not in then or sign * now[fact] < sign * then[fact]):
                yield f"is tighter: {fact} {now[fact]}, where it was {then.get(fact, 'unbounded')}"
    if "choices" in now and "choices" not in then:
        yield f"now takes only {now['choices']}"
    elif "choices" in now:
        yield from (f"no longer takes {choice!r}" for choice in then["choices"] if choice not in now["choices"])
    yield from (f"now demands {demand}" for demand in now.get("demands", ()) if demand not in then.get("demands", ()))


def _same(one, other):
    return one == other and isinstance(one, bool) == isinstance(other, bool)
