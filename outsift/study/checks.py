"""What can be refused at once, before any server starts or any table is read."""

from outsift.config.study import StudyConfig
from outsift.errors import FinishedBadlyError, InputError
from outsift.files import check_out
from outsift.large.cluster import check_scheduler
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
        check_scheduler(config.scheduler)
