"""Which exports count as one table at different times."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outsift.report.series import undated

FORMS = (
    "%Y-%m-%d", "%Y%m%d", "%Y_%m_%d", "%d.%m.%Y", "%m-%d-%Y", "%d%m%Y", "%d-%m-%y", "%Y-%m", "%Y%m", "%m-%Y", "%Y",
    "%Y-%m-%dT%H-%M-%S", "%Y%m%d_%H%M", "%Y%m%d%H%M%S", "%Y-%m-%d %H.%M", "%G-W%V", "%B %Y", "%d %b %Y", "%b %d, %Y",
    "%Y/%m/%d",
)  # fmt: skip
MOMENTS = st.datetimes().map(lambda moment: moment.replace(year=2000 + moment.year % 20 * 4))


@pytest.mark.parametrize("form", FORMS)
@given(MOMENTS)
def test_any_date_is_taken_out(form, moment):
    assert undated(f"/data/sales_{moment:{form}}.csv") == "/data/sales_*.csv"


@pytest.mark.parametrize(
    "pair",
    [
        ("part1.csv", "part2.csv"),
        ("site_1001.csv", "site_1002.csv"),
        ("store_11_2024-03-01.csv", "store_12_2024-03-01.csv"),
        ("2024-03-01_store_11.csv", "2024-03-01_store_12.csv"),
        ("market.csv", "junket.csv"),
        ("north/2024-03.csv", "south/2024-03.csv"),
    ],
)
def test_other_differences_stay(pair):
    assert undated(pair[0]) != undated(pair[1])
