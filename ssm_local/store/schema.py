"""The database's tables. A released migration never changes: a new format is one more migration."""

from sqlite_utils import Database, Migrations

migrations = Migrations("ssm-local")


@migrations(name="001_runs")
def create_runs(db: Database) -> None:
    db.execute("""
        CREATE TABLE runs (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            created TEXT NOT NULL,
            name TEXT NOT NULL,
            path TEXT,
            layout TEXT NOT NULL,
            rows INTEGER NOT NULL,
            standard TEXT NOT NULL,
            versions TEXT NOT NULL
        )""")
    db.execute("""
        CREATE TABLE columns (
            run INTEGER NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
            position INTEGER NOT NULL,
            header TEXT NOT NULL,
            occurrence INTEGER NOT NULL,
            kind TEXT NOT NULL,
            categories TEXT NOT NULL,
            status TEXT NOT NULL,
            confidence REAL,
            reason TEXT NOT NULL,
            candidates TEXT NOT NULL,
            retrieved TEXT,
            llm_asked INTEGER NOT NULL,
            llm_selected TEXT,
            PRIMARY KEY (run, position)
        )""")


@migrations(name="002_history")
def create_history(db: Database) -> None:
    # These stay null until the run is opened for review.
    for column in ("digest TEXT", "options TEXT", "place TEXT", "to_review INTEGER", "opened TEXT"):
        db.execute(f"ALTER TABLE runs ADD COLUMN {column}")
    db.execute("""
        CREATE TABLE history (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            run INTEGER NOT NULL REFERENCES runs (id),
            made TEXT NOT NULL,
            person TEXT NOT NULL,
            action TEXT NOT NULL,
            step INTEGER NOT NULL,
            decision TEXT,
            traits TEXT
        )""")
    db.execute("CREATE INDEX history_of_run ON history (run)")
    for change in ("UPDATE", "DELETE"):
        db.execute(f"""
            CREATE TRIGGER history_refuses_{change.lower()} BEFORE {change} ON history
            BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END""")


@migrations(name="003_codebook")
def add_codebook(db: Database) -> None:
    db.execute("ALTER TABLE runs ADD COLUMN codebook TEXT")
