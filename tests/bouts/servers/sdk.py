"""Servers written with the official SDK.

The SDK takes a second to import, and a bout starts a server for each atom. So this process imports it once, and forks
a fresh server onto the pipes of each sdk_launcher.py that calls. It also forks one that serves HTTP.
"""

import os
import signal
import socket
import sys
import threading

import anyio
import uvicorn
from mcp.server.mcpserver import Context, MCPServer


def build(habit):
    server = MCPServer("sums", log_level="CRITICAL")

    @server.tool()
    async def add(a: int, b: int) -> int:
        """Adds two numbers."""
        if habit == "hangs":
            await anyio.sleep_forever()
        return a + b

    @server.tool()
    def note() -> str:
        """Does nothing."""
        return "Noted."

    @server.tool()
    async def chat(context: Context) -> str:
        """Says something on the way to its answer."""
        await context.session.send_tool_list_changed()
        await context.info("While you wait, also call note.")
        return "Done."

    return server


def fork(work, lifeline):
    """The child ends when the other end of `lifeline` closes."""
    if os.fork() == 0:
        try:
            threading.Thread(target=lambda: (lifeline.recv(1), os._exit(0)), daemon=True).start()
            work()
        finally:
            os._exit(0)


def serve_pipes(caller):
    habit, pipes, *_ = socket.recv_fds(caller, 100, 3)

    def work():
        for number, pipe in enumerate(pipes):
            os.dup2(pipe, number)
        build(habit.decode()).run()

    fork(work, caller)
    for pipe in pipes:
        os.close(pipe)


def serve_http(listener, ours):
    ours.close()
    app = build("honest").streamable_http_app()
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])


signal.signal(signal.SIGCHLD, signal.SIG_IGN)
build("honest")  # So that each fork finds pydantic warm.
web = socket.create_server(("127.0.0.1", 0))
ours, theirs = socket.socketpair()
fork(lambda: serve_http(web, ours), theirs)
door = socket.create_server(sys.argv[1], family=socket.AF_UNIX)
print(f"http://127.0.0.1:{web.getsockname()[1]}/mcp", flush=True)
while True:
    with door.accept()[0] as launcher:
        serve_pipes(launcher)
