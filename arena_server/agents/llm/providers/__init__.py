"""How each provider's API words a request and a reply."""

from arena_server.agents.llm.config import Provider
from arena_server.agents.llm.providers.anthropic import Anthropic
from arena_server.agents.llm.providers.dialect import Dialect
from arena_server.agents.llm.providers.gemini import Gemini
from arena_server.agents.llm.providers.ollama import Ollama
from arena_server.agents.llm.providers.openai import OpenAI

DIALECTS: dict[Provider, type[Dialect]] = {
    "ollama": Ollama,
    "openai": OpenAI,
    "anthropic": Anthropic,
    "gemini": Gemini,
}
