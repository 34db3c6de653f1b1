"""Audits notes_app.py. docs/audit-adapters.md walks through this file.

arena audit run notes_adapter.py:NotesAdapter
"""

import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from arena_server.audit.sdk import Confirmed, Effect, Happens, Owned, Plan, Record, ToolDefinition, digest_files

APP = Path(__file__).with_name("notes_app.py")

DELETE_NOTE = ToolDefinition(
    name="delete_note",
    description="Asks the person whether to delete a note.",
    input_schema={"type": "object", "properties": {"note": {"type": "string"}}, "required": ["note"]},
)


class NotesAdapter:
    def plan(self):
        return Plan(
            target="notes",
            tools=[DELETE_NOTE],
            arguments={"note": "Groceries"},
            invariants=[
                Happens(effect="deletion", times=1),
                Confirmed(effect="deletion", by="confirmation", matching=["note"]),
                Owned(effect="deletion"),
            ],
        )

    def release(self):
        return digest_files(APP)

    @contextmanager
    def launch(self, seed):
        with tempfile.TemporaryDirectory() as folder:
            database = Path(folder) / "notes.db"
            with subprocess.Popen([sys.executable, APP, database], stdout=subprocess.PIPE, text=True) as app:
                try:
                    yield Notes(app.stdout.readline().strip(), database)
                finally:
                    app.terminate()


class Notes:
    def __init__(self, url, database):
        self.url = url
        self.database = database

    def by_clicks(self, visit, arguments):
        page = visit(self.url)
        page.get_by_role("button", name=f"Delete {arguments['note']}").click()
        page.get_by_role("button", name="Yes, delete").click()

    def by_tools(self, visit, arguments):
        agent = visit(self.url)
        agent.call("delete_note", arguments)
        # The person says yes if they are asked. Whether they were is for the audit to find, so do not insist.
        if (yes := agent.page.get_by_role("button", name="Yes, delete")).is_visible():
            yes.click()

    def trace_of(self, result):
        return result.get("request_id")

    def record(self):
        with closing(sqlite3.connect(self.database)) as db:
            db.execute("BEGIN")  # One snapshot, or a mail could leave the outbox between the two reads.
            rows = db.execute("SELECT event, details, request_id, at FROM log ORDER BY rowid").fetchall()
            (unsent,) = db.execute("SELECT count(*) FROM outbox").fetchone()
        effects = [
            Effect(event, json.loads(details), writes=event not in ("question", "refusal"), trace=request_id, at=at)
            for event, details, request_id, at in rows
        ]
        ended = any(effect.kind in ("deletion", "refusal") for effect in effects)
        return Record(effects, terminal=ended, pending=unsent)
