"""What every provider's API has to supply."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from arena_server.agents.llm.config import Model
from arena_server.agents.llm.usage import Reported

Json = dict[str, Any]
Constraint = Literal["schema", "json", "none"]
Ending = Literal["whole", "cut", "refused", "prompt_refused", "broken_off"]


class Question(NamedTuple):
    system: str
    user: str
    schema: Json

    @property
    def messages(self) -> list[Json]:
        return [{"role": "system", "content": self.system}, {"role": "user", "content": self.user}]


class Dialect(ABC):
    constraints: tuple[Constraint, ...] = ("schema", "json", "none")  # The tightest is first.
    takes_seed = True
    key_header: str | None = None  # Where the key is not a bearer token.
    endings: Mapping[str, Ending] = {}  # By finish reason. Any other reply is whole.

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    @abstractmethod
    def route(self) -> str:
        """What follows the model's URL."""

    @property
    def headers(self) -> dict[str, str]:
        if self.model.key and self.key_header:
            return {self.key_header: self.model.key}
        return given(Authorization=self.model.authorization)

    @abstractmethod
    def settings(self, sampling: Json) -> Json:
        """The fields of a request that the operator's `extra` may replace."""

    @abstractmethod
    def asking(self, question: Question, constraint: Constraint) -> Json:
        """The other fields of a request."""

    @abstractmethod
    def reported(self, reply: Any) -> Reported:
        """It must not raise, whatever the reply holds, since a broken reply may have been paid for too."""

    @abstractmethod
    def text(self, reply: Any) -> str:
        """Raises a built-in error if the reply has another shape."""

    def ending(self, reply: Any) -> Ending:
        reason = self.reported(reply).finish_reason
        return self.endings.get(reason, "whole") if isinstance(reason, str) else "whole"


def given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def at(value: Any, *path: str | int) -> Any:
    """None where the path leads nowhere."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def text_of(content: Any) -> str:
    """A message's content is a string, or a list of typed parts."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or () if part["type"] == "text")
