"""Everything that a run is given: its table, and the reference or the test table beside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from outsift.config.clean import LAST_RUN, CleanConfig
from outsift.data.text.attached import Attached
from outsift.inputs import NOTHING_ATTACHED, RunInput, load_batch, load_input, with_test
from outsift.large.cluster import check_scheduler
from outsift.sampling import sample_of, standing_in

_NO_LAST_RUN = (
    "No earlier run on this source and target has left its results, so the rows are judged alone. "
    "They become the next run's reference."
)
_checked: ContextVar[tuple[CleanConfig, RunInput] | None] = ContextVar("checked", default=None)


def load_run(
    config: CleanConfig,
    frame: Any = None,
    reference: Any = None,
    test: Any = None,
    attached: Attached = NOTHING_ATTACHED,
    *,
    schedule: str = "",
    target_is_optional: bool = False,
) -> RunInput:
    """`frame`, `reference` and `test` are tables in memory, which stand in for the settings' paths."""
    if (checked := _checked.get()) and checked[0] == config:
        return checked[1]
    baseline = None
    if config.reference or reference is not None:
        from outsift.report.references import find_baseline  # which may have to clean a table

        baseline = find_baseline(config, reference, schedule, target_is_optional)
    if config.scheduler:
        check_scheduler(config.scheduler)
    drawn = sample_of(config, baseline)
    table = drawn[1].table if drawn else None
    if baseline:
        given = load_batch(config, baseline, frame, attached, table)
    else:
        given = load_input(config, frame, attached, target_is_optional=target_is_optional, table=table)
    if config.reference == LAST_RUN and not baseline:
        given = replace(given, table=replace(given.table, notes=(*given.table.notes, _NO_LAST_RUN)))
    given = standing_in(given, *drawn) if drawn else given
    return given if baseline else with_test(given, config, test)


@contextmanager
def checked_input(config: CleanConfig) -> Iterator[None]:
    """Refuse bad input now, before a run is recorded. Inside the block, `load_run` does not read it again."""
    token = _checked.set((config, load_run(config)))
    try:
        yield
    finally:
        _checked.reset(token)
