"""Opens the database, which only its owner can read, and brings it to the current format."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlite_utils import Database

from ssm_local.core.errors import SsmError
from ssm_local.core.folders import default_database
from ssm_local.store.schema import migrations

_APPLICATION_ID = 0x53534D4C  # "SSML"
_PATIENCE = 30  # Seconds to wait for another process.


@contextmanager
def transaction(path: Path | None = None) -> Iterator[Database]:
    """The database, for this process alone. All of the block's changes are on disk when it ends, or none."""
    path = path or default_database()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(0o600)
        with closing(sqlite3.connect(path, _PATIENCE)) as connection:
            db = Database(connection, execute_plugins=False)
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA secure_delete = ON")
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                _migrate(db, path)
                yield db
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise SsmError(f"Cannot use the database {path}: {cause}.") from None


def _migrate(db: Database, path: Path) -> None:
    if not db.table_names():
        path.chmod(0o600)
        db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
    elif db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise SsmError(f"{path} is another program's database, and was left as it is.")
    known = {migration.name for migration in migrations.pending(Database(memory=True, execute_plugins=False))}
    if any(migration.name not in known for migration in migrations.applied(db)):
        raise SsmError(f"{path} was written by a newer release, and was left as it is. Upgrade ssm-local.")
    if migrations.pending(db):
        migrations.apply(db)
