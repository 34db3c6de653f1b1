"""What the first migration adds on PostgreSQL alone. Like a migration, it never changes."""

# Each notice is the writer's name and a topic of wakeups.py. It is sent if and when the transaction commits.
FIRST_STATEMENTS = [
    "ALTER TABLE matches ADD COLUMN rowid bigint GENERATED ALWAYS AS IDENTITY UNIQUE",
    """CREATE FUNCTION wake(topic text) RETURNS void LANGUAGE sql AS $$
       SELECT pg_notify('arena', replace(current_setting('application_name'), ' ', '_') || ' ' || topic) $$""",
]

_TRIGGERS = {
    "matches": ("UPDATE OF version", "PERFORM wake(table_id) FROM attendance WHERE match_id = NEW.id"),
    "attendance": ("INSERT OR DELETE", "PERFORM wake(coalesce(NEW.table_id, OLD.table_id))"),
    "tables": ("UPDATE", "PERFORM wake(id) FROM tables WHERE id = NEW.id OR person_hash = NEW.person_hash"),
    "revisions": ("UPDATE", "PERFORM wake('environment/' || NEW.environment_id)"),
    "environments": (
        "INSERT OR UPDATE",
        """PERFORM wake('environment/' || NEW.id);
           PERFORM wake('gallery') WHERE NEW.public_revision IS DISTINCT FROM OLD.public_revision""",
    ),
}
for _table, (_event, _body) in _TRIGGERS.items():
    FIRST_STATEMENTS += [
        f"CREATE FUNCTION wake_{_table}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {_body}; RETURN NULL; END $$",
        f"CREATE TRIGGER wake AFTER {_event} ON {_table} FOR EACH ROW EXECUTE FUNCTION wake_{_table}()",
    ]
