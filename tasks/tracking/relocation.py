"""Follow a workspace that was moved or copied. This is the only code that touches MLflow's own tables."""

import sqlite3
from contextlib import closing
from pathlib import Path

from .artifacts import path_of

EXPERIMENT_PREFIX = "hustings/"
LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def mend_paths(database: Path, artifacts: Path) -> None:
    """MLflow's paths are absolute, and it has no call to follow a workspace that was moved or copied.

    One transaction changes all of a model's paths, or none.
    """
    if not database.exists():
        return
    with closing(sqlite3.connect(database, timeout=60)) as store, store:
        tables = {name for (name,) in store.execute("SELECT name FROM sqlite_master")}
        experiments = (
            store.execute("SELECT name, artifact_location FROM experiments") if "experiments" in tables else []
        )
        for name, old in list(experiments):
            folder = artifacts / name.removeprefix(EXPERIMENT_PREFIX)
            if name.startswith(EXPERIMENT_PREFIX) and _has_moved(old, folder):
                for table, column in (place for place in LOCATIONS if place[0] in tables):
                    store.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE {column} = :old OR instr({column}, :old || '/') = 1",
                        {"old": old, "new": folder.as_uri()},
                    )


def _has_moved(recorded: str, folder: Path) -> bool:
    """Not if the files stayed behind: then the old path is the only way to them."""
    old = path_of(recorded)
    if old is None or old.parts[-2:] != folder.parts[-2:]:
        return False
    return recorded != folder.as_uri() and (folder.exists() or not old.exists())
