"""Which condition and first seat a newcomer gets."""

import secrets
from collections import Counter

from arena_server.data.store.studies import HUMAN, Place, Study


def place_for(study: Study, taken: Counter[Place]) -> Place:
    """The condition that has the fewest, with ties drawn by lot, and in it the seat that the fewest began in."""
    conditions: list[str | None] = [*study.conditions] or [None]
    sizes = {word: sum(taken[word, seat] for seat in range(study.players)) for word in conditions}
    if sizes.get(HUMAN, 0) % study.players:
        sizes = {HUMAN: 0}  # Those who will play each other are taken in a row, so that they wait least.
    elif len(sizes) > 1 and study.places is not None and study.places - taken.total() < study.players:
        sizes.pop(HUMAN, None)  # There are too few places left for their partners.
    condition = secrets.choice([word for word, size in sizes.items() if size == min(sizes.values())])
    return condition, min(range(study.players), key=lambda seat: taken[condition, seat])
