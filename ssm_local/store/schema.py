"""The database's tables. A released migration never changes: a new format is one more migration."""

from sqlite_utils import Database, Migrations

migrations = Migrations("ssm-local")


@migrations(name="format_1")
def create_tables(db: Database) -> None:
    db.execute("""
        CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            created TEXT NOT NULL,
            name TEXT NOT NULL,
            path TEXT,
            codebook TEXT,
            layout TEXT NOT NULL,
            rows INTEGER NOT NULL,
            standard TEXT NOT NULL,
            versions TEXT NOT NULL,
            -- The rest stay null until the run is opened for review.
            digest TEXT,
            options TEXT,
            place TEXT,
            to_review INTEGER,
            opened TEXT
        )""")
    db.execute("""
        CREATE TABLE columns (
            run INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            position INTEGER NOT NULL,
            header TEXT NOT NULL,
            occurrence INTEGER NOT NULL,
            kind TEXT NOT NULL,
            status TEXT NOT NULL,
            confidence REAL,
            reason TEXT NOT NULL,
            candidates TEXT NOT NULL,
            retrieved TEXT,
            llm_asked INTEGER NOT NULL,
            llm_selected TEXT,
            PRIMARY KEY (run, position)
        )""")
    db.execute("""
        CREATE TABLE history (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            run INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            made TEXT NOT NULL,
            person TEXT NOT NULL,
            action TEXT NOT NULL,
            step INTEGER NOT NULL,
            decision TEXT,
            traits TEXT
        )""")
    db.execute("CREATE INDEX history_of_run ON history (run)")
    # An entry never changes, and goes only with its run.
    for change, when in (("UPDATE", ""), ("DELETE", "WHEN EXISTS (SELECT 1 FROM runs WHERE id = OLD.run)")):
        db.execute(f"""
            CREATE TRIGGER history_refuses_{change.lower()} BEFORE {change} ON history {when}
            BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END""")
    db.execute("CREATE TABLE seal (fingerprint TEXT NOT NULL)")  # Of the key: see `key.py`.
