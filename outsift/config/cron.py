"""Cron lines. One parser reads them, and Prefect gets lists of numbers, which its own parser cannot misread."""

from collections.abc import Set
from dataclasses import dataclass
from datetime import datetime

from cronsim import CronSim, CronSimError

from outsift.errors import InputError

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class PlainCron:
    """A line without ranges, steps or names. `day_or`: either the day of the month or of the week will do."""

    line: str
    day_or: bool

    @classmethod
    def parse(cls, text: str) -> "PlainCron":
        """Read the line as Debian's cron does."""
        line = _NICKNAMES.get(text.strip().lower(), text)
        try:
            if len(line.split()) != 5:
                raise CronSimError("it needs five fields")
            read = CronSim(line, datetime.now())
            days, weekdays = _days(read), _weekdays(read)
        except CronSimError as error:
            raise InputError(f'Not a cron line ({error}). Mondays at six is "0 6 * * 1".') from None
        if not read.day_and and "*" in (days, weekdays):
            days = weekdays = "*"
        fields = _listed(read.minutes, 60), _listed(read.hours, 24), days, _listed(read.months, 12), weekdays
        return cls(" ".join(fields), not read.day_and)


def _listed(values: Set[int], n_possible: int) -> str:
    return "*" if len(values) == n_possible else ",".join(map(str, sorted(values)))


def _days(read: CronSim) -> str:
    if read.days == {CronSim.LAST}:
        return "L"
    if min(read.days) < 1:
        raise CronSimError("L must stand alone, and LW cannot be scheduled")
    if min(read.days) > max(29 if month == 2 else 30 + (month not in (4, 6, 9, 11)) for month in read.months):
        raise CronSimError("none of its months has such a day")
    return _listed(read.days, 31)


def _weekdays(read: CronSim) -> str:
    """Sunday is both 0 and 7. A pair is a day and which of them in the month it is."""
    pairs = [day for day in read.weekdays if isinstance(day, tuple)]
    if not pairs:
        return _listed({day % 7 for day in read.weekdays if isinstance(day, int)}, 7)
    if len(pairs) < len(read.weekdays) or len(read.days) < 31:
        raise CronSimError("a day with # or L cannot be mixed with other days")
    return ",".join(
        f"L{day % 7}" if nth == CronSim.LAST else f"{day % 7}#{nth}" for day, nth in sorted(pairs)
    )
