"""The trusted document inside a board's sandboxed frame."""

import base64
import hashlib
from functools import cache

from arena_server import assets


@cache
def _script() -> str:
    # The shell goes last, because it starts running as soon as it is read.
    files = sorted((assets.WEB / "frame").glob("*.js"), key=lambda path: (path.name == "shell.js", path.name))
    return '(() => {"use strict";\n' + "\n".join(path.read_text("utf-8") for path in files) + "})();"


@cache
def script_source() -> str:
    """The CSP source that allows the shell's script and no other. A srcdoc frame inherits its parent's policy, so the
    page must list this too."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(_script().encode()).digest()).decode()}'"


@cache
def shell_document() -> str:
    policy = (
        "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; "
        f"script-src {script_source()}"
    )
    styles = "".join((assets.WEB / name).read_text("utf-8") for name in ("styles/theme.css", "frame/board.css"))
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Board</title>'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<style>{styles}</style><style id="game-style"></style>'
        f'<body><div id="board"></div><script>{_script()}</script></body></html>'
    )
