"""Where things are kept."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent

# A wheel carries `models/` inside the package; a checkout keeps it beside the package.
SHIPPED_MODELS = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"


def data_folder() -> Path:
    """The user's folder for runtime files and the database."""
    if home := os.environ.get("SSM_LOCAL_HOME"):
        return Path(home).expanduser()
    from platformdirs import user_data_path

    return user_data_path("ssm-local", appauthor=False)


def default_database() -> Path:
    return data_folder() / "runs.db"
