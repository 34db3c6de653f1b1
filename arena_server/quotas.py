"""How much one table or one address may use. The operator sets them, and docs/limits.md lists them for users."""

from dataclasses import dataclass, fields, replace

from arena_server.errors import ArenaError


@dataclass(frozen=True)
class Quotas:
    """None is no limit, which suits a server whose only user is its operator."""

    tables_per_hour: int | None = None

    @classmethod
    def parse(cls, pairs: list[str], *, shared: bool) -> "Quotas":
        """The defaults, changed by each NAME=VALUE."""
        names = [field.name for field in fields(cls)]
        changes: dict[str, int | None] = {}
        for pair in pairs:
            name, _, value = pair.partition("=")
            name, value = name.strip().replace("-", "_"), value.strip().lower()
            if name not in names:
                raise ArenaError("invalid_arguments", f"There is no limit {name!r}. Use one of: {', '.join(names)}.")
            if value != "none" and not (value.isascii() and value.isdigit() and 0 < len(value.lstrip("0")) < 16):
                raise ArenaError("invalid_arguments", f"Give {name} a whole number above 0, or none: {name}=100.")
            changes[name] = None if value == "none" else int(value)
        return replace(SHARED if shared else cls(), **changes)


SHARED = Quotas(tables_per_hour=1_000)
