"""Takes runs out of the database, and out of its file's bytes."""

from collections.abc import Collection

from sqlite_utils import Database


def erase_runs(db: Database, ids: Collection[int]) -> None:
    """Their columns and history go with them."""
    db.conn.executemany("DELETE FROM runs WHERE id = ?", [(number,) for number in ids])


def rewrite(db: Database) -> None:
    """Commit, and write the file anew: `secure_delete` misses the copies that rows leave as they move."""
    db.conn.commit()
    db.conn.execute("PRAGMA temp_store = MEMORY")
    db.conn.execute("VACUUM")
