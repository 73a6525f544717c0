"""What MLflow's client cannot do to the SQLite file in outsift's home. MLflow's private names stay in here."""

import logging
import re
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from alembic.script import ScriptDirectory
from mlflow.store.db.utils import _get_alembic_config, _upgrade_db
from sqlalchemy import NullPool, create_engine

from outsift.environment import own_artifacts, own_tracking_file
from outsift.errors import OutsiftError

logger = logging.getLogger(__name__)

_SECONDS_TO_WAIT = 60
_THROUGH_THE_SERVER = "mlflow-artifacts:"


def migrate() -> None:
    """Bring a database that an older MLflow made up to date, and keep a copy of it as it was.

    The work is done on a draft, because SQLite could not take back a migration that fails halfway.
    """
    path = own_tracking_file()
    if not path.exists() or not (revision := _revision(path)):
        return
    scripts = ScriptDirectory.from_config(_get_alembic_config(""))  # type: ignore[no-untyped-call]
    if revision == scripts.get_current_head():
        return
    if revision not in {script.revision for script in scripts.walk_revisions()}:
        raise OutsiftError(
            f"{path} was made by a newer MLflow than the one installed, and is unchanged. "
            "Upgrade MLflow, or set another OUTSIFT_HOME."
        )
    backup = path.with_name(f"mlflow-before-{datetime.now():%Y%m%d-%H%M%S}.db")
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        _copy(path, draft)
        try:
            _upgrade_db(create_engine(f"sqlite:///{draft.as_posix()}", poolclass=NullPool))  # type: ignore[no-untyped-call]
        except Exception as error:  # a migration is a script, and may raise anything
            cause = str(error).partition("\n")[0]
            raise OutsiftError(
                f"{path} was made by an older MLflow and could not be migrated. It is unchanged. "
                f"Go back to that MLflow, or move the file away to start a new one. It said: {cause}"
            ) from None
        _copy(path, backup)
        _copy(draft, path)
    logger.warning(
        "MLflow's database was migrated for this version of MLflow. The old one is kept as %s.", backup
    )


def keep_artifacts_in_files(experiment_id: str) -> None:
    """An experiment made in MLflow's page stores files through the server. Name the same folder directly."""
    with _connect(own_tracking_file()) as database, database:
        database.execute(
            "UPDATE experiments SET artifact_location = ? || substr(artifact_location, ?) "
            "WHERE experiment_id = ? AND artifact_location LIKE ?",
            (
                own_artifacts().as_uri(),
                len(_THROUGH_THE_SERVER) + 1,
                experiment_id,
                f"{_THROUGH_THE_SERVER}/%",
            ),
        )


def point_links_at(address: str) -> None:
    """Make the runs' links to their results lead to the port that `serve` has this time."""
    with _connect(own_tracking_file()) as database, database:
        database.create_function(
            "moved", 1, lambda text: re.sub(r"http://127\.0\.0\.1:\d+(?=/results/)", address, text)
        )
        database.execute(
            "UPDATE tags SET value = moved(value) "
            "WHERE key = 'mlflow.note.content' AND value LIKE '%/results/%' AND value != moved(value)"
        )


def _connect(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=_SECONDS_TO_WAIT))


def _revision(path: Path) -> str:
    """Empty where MLflow has not begun to fill the file."""
    with _connect(path) as database:
        if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'").fetchone():
            return ""
        return str(next(database.execute("SELECT version_num FROM alembic_version"), [""])[0])


def _copy(source: Path, target: Path) -> None:
    """In one transaction, whoever has either file open."""
    with _connect(source) as reading, _connect(target) as writing:
        reading.backup(writing)
