"""A cron line fires when cron says, although Prefect's scheduler has a parser of its own."""

import asyncio
from datetime import UTC, datetime
from itertools import islice

import pytest
from cronsim import CronSim
from hypothesis import given, settings
from hypothesis import strategies as st
from prefect.server.schemas.schedules import CronSchedule

from outsift.config.cron import PlainCron
from outsift.config.serve import ServeConfig
from outsift.errors import InputError

START = datetime(2024, 1, 1, 0, 0, 30, tzinfo=UTC)  # a Monday


def scheduled(line, n):
    cron = PlainCron.parse(line)
    dates = asyncio.run(CronSchedule(cron=cron.line, day_or=cron.day_or, timezone="UTC").get_dates(n, START))
    return [f"{date:%Y-%m-%d %H:%M}" for date in dates]


@pytest.mark.parametrize(
    ("line", "dates"),
    [
        ("0 6 * * 1-1", ["2024-01-01 06:00", "2024-01-08 06:00"]),
        ("@daily", ["2024-01-02 00:00", "2024-01-03 00:00"]),
        ("@weekly", ["2024-01-07 00:00", "2024-01-14 00:00"]),
        ("0 6 * * 7", ["2024-01-07 06:00", "2024-01-14 06:00"]),
        ("0 6 L * *", ["2024-01-31 06:00", "2024-02-29 06:00"]),
        ("0 6 * * 5L", ["2024-01-26 06:00", "2024-02-23 06:00"]),
        ("0 6 * * tue#2", ["2024-01-09 06:00", "2024-02-13 06:00"]),
        ("0 6 3 * fri", ["2024-01-03 06:00", "2024-01-05 06:00"]),
    ],
)
def test_worked_lines(line, dates):
    assert scheduled(line, 2) == dates


def field(low, high):
    number = st.integers(low, high)
    span = st.lists(number, min_size=2, max_size=2).map(lambda ends: f"{min(ends)}-{max(ends)}")
    whole = st.sampled_from(["*", f"{low}-{high}"])
    term = number.map(str) | span | whole | st.builds("{}/{}".format, span | whole, st.integers(1, 9))
    return st.just("*") | st.lists(term, min_size=1, max_size=2).map(",".join)


@settings(max_examples=200)
@given(
    st.tuples(
        st.just("0") | field(0, 59), st.just("6") | field(0, 23), field(1, 28), field(1, 12), field(0, 7)
    )
)
def test_prefect_fires_when_cron_would(fields):
    line = " ".join(fields)
    assert scheduled(line, 4) == [f"{date:%Y-%m-%d %H:%M}" for date in islice(CronSim(line, START), 4)]


@pytest.mark.parametrize(
    "line", ["@reboot", "0 6 * *", "0 0 6 * * 1", "0 6 31 2 *", "0 6 LW * *", "0 6 * * 1,2#1"]
)
def test_a_line_that_cannot_be_run_is_refused(line):
    with pytest.raises(InputError, match="Not a cron line"):
        ServeConfig.checked(schedules=[{"name": "a", "cron": line, "clean": {"source": "a.csv"}}])
