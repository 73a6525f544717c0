"""What can be refused at once, before any server starts or any table is read."""

import socket
from importlib.util import find_spec
from urllib.parse import urlsplit

from outsift.config.study import StudyConfig
from outsift.errors import FinishedBadlyError, InputError, OutsiftError
from outsift.files import check_out
from outsift.naming import setting
from outsift.study.entries import listed_entries


class DatasetsFailedError(FinishedBadlyError):
    """Some datasets failed, and the others' results are in `folder`. Without a folder, all did."""


def check_study(config: StudyConfig) -> None:
    """Raise if the study could give no result at all. One bad dataset among several is no reason."""
    check_out(config.out)
    entries = listed_entries(config)
    if not config.suite and all(entry.is_missing for entry in entries):
        raise InputError(
            f"None of the study's datasets exists: there is no file {entries[0].source}. "
            f"Check the list of datasets and {setting('data_dir')}."
        )
    if config.scheduler:
        _check_scheduler(config.scheduler)


def _check_scheduler(address: str) -> None:
    if find_spec("prefect_dask") is None:
        raise InputError(
            f"The scheduler {address} needs prefect-dask, which is not installed. Run: pip install prefect-dask"
        )
    place = urlsplit(f"//{address.rpartition('://')[2]}")
    try:
        socket.create_connection((place.hostname, place.port or 0), timeout=10).close()
    except OSError as error:
        raise OutsiftError(
            f"The Dask scheduler at {address} cannot be reached ({error.strerror or error}). "
            f"Start it with `dask scheduler`, or leave {setting('scheduler')} off to run on this machine."
        ) from None
