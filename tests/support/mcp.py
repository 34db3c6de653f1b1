"""The official Python MCP client, for tests that are not async."""

import json
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client

from tests.support.server import Caller


class McpAgent(Caller):
    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    def call(self, name, /, **arguments):
        result = self.portal.call(self.client.call_tool, name, arguments)
        assert json.loads(result.content[0].text) == result.structured_content
        assert result.is_error is not result.structured_content["ok"]
        return result.structured_content


@contextmanager
def mcp_agent(server, **options):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, **options)) as client:
        yield McpAgent(portal, client)
