from arena_server.tools.definition import Stage

COMMANDS = Stage()
