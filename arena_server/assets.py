"""Where the shipped games, the page and the guide are: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE if (_PACKAGE / "web").is_dir() else _PACKAGE.parent

ENVIRONMENTS = _ROOT / "environments"
WEB = _ROOT / "web"
GUIDE = _ROOT / "docs" / "writing-games.md"
STARTER = _ROOT / "docs" / "examples" / "starter.js"
