"""A study's link, and what its page asks for."""

from starlette.routing import BaseRoute

ROUTES: list[BaseRoute] = []
