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
