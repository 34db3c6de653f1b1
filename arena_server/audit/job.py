"""An audit that a page approved. It runs in a process of its own, at low priority, and only on built-in targets."""

from pathlib import Path
from typing import Any

from arena_server.audit.browser import chromium
from arena_server.audit.commitments import Approval, Commitments
from arena_server.audit.proof import sign_run
from arena_server.audit.report import report_of
from arena_server.audit.runner import Progress, run_audit
from arena_server.audit.sdk import Adapter
from arena_server.audit.targets.checkout import RELEASES
from arena_server.audit.targets.game import GameAdapter
from arena_server.audit.targets.site import SiteAdapter
from arena_server.data.proofs import Keyring
from arena_server.engine.games.spec import GameSpec


def run(
    target: dict[str, Any], commitments: dict[str, Any], approval: dict[str, Any], data_folder: str, progress: Progress
) -> dict[str, Any]:
    committed = Commitments.model_validate(commitments)
    adapter: Adapter = (
        SiteAdapter(RELEASES[target["release"]])
        if "release" in target
        else GameAdapter(GameSpec(target["source"], target["foreign"]), committed)
    )
    progress("Starting Chromium", 0.05)
    with chromium(loopback_only=True) as browser:
        done = run_audit(adapter, committed, Approval.model_validate(approval), browser, progress)
    progress("Comparing the routes", 0.95)
    return {"report": report_of(done), "proof": sign_run(Keyring(Path(data_folder)), done)}
