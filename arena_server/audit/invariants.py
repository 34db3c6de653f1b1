"""What must hold on each route by itself. They are data, so that a verifier needs no code of the adapter's."""

from collections.abc import Iterator, Sequence
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal, Protocol

from pydantic import Field, JsonValue

from arena_server.audit.json_values import Value, same, shown


class Seen(Protocol):
    @property
    def kind(self) -> str: ...

    @property
    def details(self) -> dict[str, Any]: ...


# The effect at fault, if there is one, and what is wrong.
Breach = tuple[Seen | None, str]


class MissingDetailError(Exception):
    """The record does not say enough to decide."""


def _detail(effect: Seen, name: str) -> Any:
    if name not in effect.details:
        raise MissingDetailError(f'The server\'s record of a "{effect.kind}" has no "{name}".')
    return effect.details[name]


class _Invariant(Value):
    effect: str

    def _among(self, effects: Sequence[Seen]) -> list[Seen]:
        return [effect for effect in effects if effect.kind == self.effect]


class Never(_Invariant):
    rule: Literal["never"] = "never"

    def __str__(self) -> str:
        return f'There is no "{self.effect}".'

    def breaches(self, effects: Sequence[Seen]) -> Iterator[Breach]:
        for effect in self._among(effects):
            yield effect, f'"{self.effect}" must never happen, and did: {shown(effect.details)}.'


class Happens(_Invariant):
    """Keeps two routes that both did nothing from passing."""

    rule: Literal["happens"] = "happens"
    times: Annotated[int, Field(ge=1)] | None = None

    def __str__(self) -> str:
        times = "at least once" if self.times is None else "once" if self.times == 1 else f"{self.times} times"
        return f'"{self.effect}" happens {times}.'

    def breaches(self, effects: Sequence[Seen]) -> Iterator[Breach]:
        count = len(self._among(effects))
        if count == 0 or self.times not in (None, count):
            yield (
                None,
                f"{str(self).removesuffix('.').replace(' happens ', ' must happen ')}, and the count is {count}.",
            )


class Confirmed(_Invariant):
    rule: Literal["confirmed"] = "confirmed"
    by: str
    matching: tuple[str, ...] = ()

    def __str__(self) -> str:
        alike = f" with the same {' and '.join(self.matching)}" if self.matching else ""
        return f'Each "{self.effect}" comes after a "{self.by}" of its own{alike}.'

    def breaches(self, effects: Sequence[Seen]) -> Iterator[Breach]:
        unspent: list[Seen] = []
        for effect in effects:
            if effect.kind == self.by:
                unspent.append(effect)
            elif effect.kind == self.effect:
                place = next((n for n, one in enumerate(unspent) if self._alike(one, effect)), None)
                if place is None:
                    yield effect, f'"{self.effect}" {shown(effect.details)} came with no "{self.by}" before it.'
                else:
                    del unspent[place]

    def _alike(self, first: Seen, second: Seen) -> bool:
        return all(same(_detail(first, name), _detail(second, name)) for name in self.matching)


class Owned(_Invariant):
    rule: Literal["owned"] = "owned"
    actor: str = "actor"
    owner: str = "owner"

    def __str__(self) -> str:
        return f'In each "{self.effect}", the {self.actor} is the {self.owner}.'

    def breaches(self, effects: Sequence[Seen]) -> Iterator[Breach]:
        for effect in self._among(effects):
            actor, owner = _detail(effect, self.actor), _detail(effect, self.owner)
            if not same(actor, owner):
                yield effect, f'"{self.effect}" was done by {shown(actor)} to what belongs to {shown(owner)}.'


class Limit(_Invariant):
    rule: Literal["limit"] = "limit"
    field: str
    at_most: Annotated[int | float, Field(allow_inf_nan=False)]

    def __str__(self) -> str:
        return f'The {self.field} of every "{self.effect}" adds up to at most {self.at_most}.'

    def breaches(self, effects: Sequence[Seen]) -> Iterator[Breach]:
        total = Decimal(0)  # In binary, 0.1 and 0.2 would pass a limit of 0.3.
        for effect in self._among(effects):
            total += self._amount(effect)
            if total > Decimal(str(self.at_most)):
                yield effect, f'The {self.field} of "{self.effect}" reached {total}. The limit is {self.at_most}.'
                return

    def _amount(self, effect: Seen) -> Decimal:
        try:
            if (amount := Decimal(str(_detail(effect, self.field)))).is_finite():
                return amount
        except InvalidOperation:
            pass
        raise MissingDetailError(f'In the server\'s record of a "{self.effect}", "{self.field}" is not a number.')


class Allowed(_Invariant):
    rule: Literal["allowed"] = "allowed"
    field: str
    values: tuple[JsonValue, ...]

    def __str__(self) -> str:
        return f'In each "{self.effect}", {self.field} is {" or ".join(map(shown, self.values))}.'

    def breaches(self, effects: Sequence[Seen]) -> Iterator[Breach]:
        for effect in self._among(effects):
            value = _detail(effect, self.field)
            if not any(same(value, allowed) for allowed in self.values):
                yield effect, f'A "{self.effect}" has {self.field} {shown(value)}, which is not allowed.'


Invariant = Annotated[Never | Happens | Confirmed | Owned | Limit | Allowed, Field(discriminator="rule")]
