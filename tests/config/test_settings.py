from datetime import timedelta
from pathlib import Path

import pytest

from outsift.cli.arguments import parse
from outsift.config import CleanConfig
from outsift.config.clean import CleanCommand
from outsift.config.serve import ServeConfig
from outsift.config.values import Weighting, parse_share
from outsift.errors import InputError


@pytest.mark.parametrize("text", ["5%", " 5 %", "5,0%", "0.05", 0.05])
def test_shares_as_people_type_them(text):
    assert parse_share(text) == pytest.approx(0.05)


@pytest.mark.parametrize("text", ["103", "1,0,3", "1, 0, 3", (1, 0, 3)])
def test_weights_as_people_type_them(text):
    assert str(Weighting.parse(text)) == "103"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("remov: 5%", "Unknown setting 'remov'"),
        ("remove: 5", "Write it as 5% or 0.05"),
        ("remove: 60%", "At most 50%"),
        ("weights: 010", "in quotes"),
        ("weights: 1.5", "not three numbers"),
        ("detector: os.system", "consensus, rfoex"),
        ("classifiers: []", "at least 1"),
        ("reference:", "Bad value None for reference"),
        ("- 1", "Cannot read"),
    ],
)
def test_bad_settings_name_their_remedy(line, message, tmp_path):
    (tmp_path / "c.yaml").write_text(f"source: a.csv\n{line}\n")
    with pytest.raises(InputError, match=message):
        CleanConfig.from_yaml(tmp_path / "c.yaml")


def test_flags_win_over_the_file(tmp_path):
    (tmp_path / "c.yaml").write_text(
        "source: a.csv\ntarget: 2024\nseed: 1\nremove: 0.02\nweights: [1, 0, 3]\ndetector: rfoex"
    )
    flags = ["--seed", "7", "--classifier", "J48", "--classifier", "smo", "--no-evaluate"]
    expected = CleanCommand(
        detector="rfoex",
        source="a.csv",
        target="2024",
        seed=7,
        remove="0.02",
        weights="1,0,3",
        classifiers=["j48", "smo"],
        evaluate=False,
    )
    assert parse(["clean", "--config", str(tmp_path / "c.yaml"), *flags]) == ("clean", expected)


def test_a_schedule_skips_unchanged_data_unless_told():
    schedules = [
        {"name": "a", "interval": "2h", "clean": {"source": "a.csv"}},
        {"name": "b", "cron": "0 6 * * 1", "clean": {"source": "a.csv", "skip_unchanged": False}},
    ]
    a, b = ServeConfig.checked(schedules=schedules).schedules
    assert (a.interval, a.clean.skip_unchanged, b.clean.skip_unchanged) == (timedelta(hours=2), True, False)


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        ({"cron": "61 * * * *"}, "Not a cron line"),
        ({"cron": "* * * * *", "interval": 60}, "either `cron` or `interval`"),
        ({"interval": 60, "timezone": "Prague"}, "Europe/Prague"),
        ({"interval": 60, "name": "study"}, "is taken"),
        ({"interval": 60, "study": {}}, "either `clean` or `study`"),
    ],
)
def test_bad_schedules_are_refused(schedule, message):
    with pytest.raises(InputError, match=message):
        ServeConfig.checked(schedules=[{"name": "a", "clean": {"source": "a.csv"}} | schedule])


def test_the_shipped_schedule_is_valid():
    config = ServeConfig.from_yaml(Path(__file__).parents[2] / "configs" / "weekly-clean.yaml")
    assert config.schedules[0].cron == "0 6 * * 1"
