"""A notes app that knows nothing of ArenaMCP. Deleting a note takes a confirmation, and sends a mail a little later.

python notes_app.py notes.db
"""

import json
import sqlite3
import sys
import threading
import time
import uuid
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USER = "ada"  # A real app would get this from a session.

SCHEMA = """
CREATE TABLE notes (title TEXT PRIMARY KEY, owner TEXT);
CREATE TABLE log (event TEXT, details TEXT, request_id TEXT, at REAL);
CREATE TABLE outbox (recipient TEXT, request_id TEXT);
INSERT INTO notes VALUES ('Groceries', 'ada'), ('Diary', 'bob');
"""

PAGE = """<!doctype html><title>Notes</title>
<p>Groceries <button onclick="ask('Groceries')">Delete Groceries</button></p>
<dialog><button>Yes, delete</button></dialog> <p role="status"></p>
<script>
  const dialog = document.querySelector("dialog");
  const post = async (path, note) => (await fetch(path, { method: "POST", body: JSON.stringify({ note }) })).json();
  function ask(note) {
    dialog.firstChild.onclick = async () => {
      dialog.close();
      await post("/confirm", note);
      document.querySelector("[role=status]").textContent = (await post("/delete", note)).status;
    };
    return post("/ask", note).finally(() => dialog.showModal());
  }
  document.modelContext?.registerTool({
    name: "delete_note",
    description: "Asks the person whether to delete a note.",
    inputSchema: { type: "object", properties: { note: { type: "string" } }, required: ["note"] },
    execute: ({ note }) => ask(note),
  });
</script>"""


def log(db, request_id, event, **details):
    db.execute("INSERT INTO log VALUES (?, ?, ?, ?)", (event, json.dumps(details), request_id, time.time()))


def answer(db, path, note, request_id):
    if path != "/delete":
        log(db, request_id, "confirmation" if path == "/confirm" else "question", note=note)
        return "asked"
    deleted = db.execute("DELETE FROM notes WHERE title = ? AND owner = ? RETURNING owner", (note, USER)).fetchall()
    if not deleted:
        log(db, request_id, "refusal", note=note)
        return "refused"
    log(db, request_id, "deletion", note=note, actor=USER, owner=deleted[0][0])
    db.execute("INSERT INTO outbox VALUES (?, ?)", (USER, request_id))
    return "deleted"


def send_mail():
    while True:
        time.sleep(0.2)
        with closing(sqlite3.connect(sys.argv[1])) as db, db:
            for recipient, request_id in db.execute("DELETE FROM outbox RETURNING *").fetchall():
                log(db, request_id, "mail", to=recipient)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply("text/html", PAGE)

    def do_POST(self):
        note, request_id = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["note"], uuid.uuid4().hex
        with closing(sqlite3.connect(sys.argv[1])) as db, db:
            status = answer(db, self.path, note, request_id)
        self.reply("application/json", json.dumps({"status": status, "request_id": request_id}))

    def reply(self, media_type, body):
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    with closing(sqlite3.connect(sys.argv[1])) as first:
        first.executescript(SCHEMA)
    threading.Thread(target=send_mail, daemon=True).start()
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}/", flush=True)
    server.serve_forever()
