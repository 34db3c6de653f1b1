"""Routes, the WebSocket and MCP. They work out who is calling and hold no rules."""
