"""What the report says of made-up accuracies whose answers are known."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from outsift.config import StudyConfig
from outsift.report.summary import Links
from outsift.study.analysis import analyse
from outsift.study.datasets import About
from outsift.study.estimates import Estimate
from outsift.study.grid import DETECTION
from outsift.study.jobs import Collected
from outsift.study.report.folder import write_study
from outsift.study.report.summary import summarise_study
from outsift.study.report.wording import finding

SUMS = ["101", "100", "001", "201", "103"]
N_FOLDS = 3


def study(gains, n_datasets=8, spread=0.002, noise="none"):
    """Each method gains what `gains` says, give or take `spread` in each fold."""
    arms = [(method, *method.partition(" ")[::2]) for method in {"none": 0, "random": 0} | gains]
    config = StudyConfig(
        detectors=[detector for _, detector, _ in arms[2:]],
        weightings=[weighting for *_, weighting in arms if weighting] or ["111"],
        rates=["5%"],
        noise=[noise],
    )
    folds = pd.DataFrame(
        [
            (f"d{dataset}", fold, *arm)
            for dataset in range(n_datasets)
            for fold in range(N_FOLDS)
            for arm in arms
        ],
        columns=["dataset", "fold", "method", "detector", "weighting"],
    )
    luck = spread * np.random.default_rng(1).normal(size=len(folds))
    accuracy = 0.5 + 0.1 * folds["fold"] + folds["method"].map(gains).fillna(0) + luck
    folds = folds.assign(
        **{
            "noise": noise,
            "classifier": "j48",
            "n_train": 200,
            "n_test": 100,
            "n_removed": 10,
            "trained": True,
        },
        **dict.fromkeys(DETECTION, np.nan),
        rate=np.where(folds["method"] == "none", "0%", "5%"),
        accuracy=accuracy,
        balanced_accuracy=accuracy,
    )
    collected = Collected()
    collected.read = {name: About(name, name, "y", 300, 2, 2, "") for name in folds["dataset"]}
    tables = analyse(folds, pd.DataFrame(), config, like_slides=False)
    return summarise_study(collected, tables, config, False, Links()), tables


def said(*arguments, **settings):
    return [answer.short for answer in study(*arguments, **settings)[0].answers]


@pytest.mark.parametrize(
    ("gains", "best", "removal"),
    [
        (
            {"lof": 0.03, "iforest": -0.02},
            "The best detector for accuracy is lof.",
            "Removal helps with lof; it hurts with iforest.",
        ),
        (
            {"lof": 0, "iforest": 0},
            "No detector is clearly best for accuracy.",
            "Removal makes no clear difference to accuracy.",
        ),
        (
            {"random": 0.03, "lof": 0.03, "iforest": 0},
            "The best detector for accuracy is lof, but not clearly better than random removal.",
            "Removal raises accuracy with lof, but not clearly more than random removal; "
            "it makes no clear difference with iforest.",
        ),
        (
            {"lof": 0.03},
            "Only lof was run, so none can be called best for accuracy.",
            "Removal helps with lof.",
        ),
    ],
)
def test_the_best_detector_and_whether_removal_helps(gains, best, removal):
    assert said(gains) == [best, removal]


def test_a_lead_has_the_interval_of_a_paired_t_test():
    summary, tables = study({"lof": 0.03, "iforest": 0.02})
    means = 100 * tables.folds.pivot_table("accuracy", "dataset", "method")
    low, high = stats.ttest_rel(means["lof"], means["iforest"]).confidence_interval()
    assert f"({low:+.2f} to {high:+.2f}) over iforest" in summary.answers[0].grounds[1]


def test_one_dataset_is_judged_by_its_overlapping_folds():
    summary, tables = study({"lof": 0.03, "iforest": 0.02}, n_datasets=1)
    means = 100 * tables.folds.pivot_table("accuracy", "fold", "method")
    leads = means["lof"] - means["iforest"]
    high = leads.mean() + 4.302653 * np.sqrt((1 / N_FOLDS + 100 / 200) * leads.var())
    assert f"to {high:+.2f}) over iforest" in summary.answers[0].grounds[1]


@pytest.mark.parametrize("n_datasets", [1, 2, 5, 6])
def test_too_few_datasets_are_warned_of(n_datasets):
    summary, _ = study({"lof": 0.03}, n_datasets)
    assert (f"Too few datasets: with {n_datasets}" in finding(summary, "none")) == (n_datasets < 6)


def test_exact_ties_name_no_winner():
    assert said(dict.fromkeys(["lof", *(f"rfoex {each}" for each in SUMS)], 0), spread=0) == [
        "No detector is best for accuracy: lof and rfoex 101 tie.",
        "Removal leaves the mean accuracy exactly as it was.",
        "The weight regression of rfoex shows nothing: the weightings tie.",
    ]


@pytest.mark.parametrize(
    ("ends", "sign"), [((0.01, 0.03), 1), ((-0.03, -0.01), -1), ((1e-6, 0.03), 0), ((0.02, 0.02), 0)]
)
def test_an_interval_is_clear_only_if_it_has_a_width_and_prints_clear_of_zero(ends, sign):
    assert Estimate(np.mean(ends), *ends).sign == sign


@pytest.mark.parametrize(
    ("A", "found"),
    [(-0.01, "that the gain falls with the weight of OF1"), (0, "no clear effect of the weights")],
)
def test_the_regression_shows_only_the_slope_that_was_planted(A, found):
    summary, tables = study({f"rfoex {each}": A * int(each[0]) for each in SUMS})
    assert summary.answers[-1].short == f"The weight regression of rfoex shows {found}."
    means = 100 * tables.folds.pivot_table("accuracy", "method", "dataset").loc[[f"rfoex {w}" for w in SUMS]]
    slopes = np.linalg.lstsq([[int(w[0]), int(w[2]), 1] for w in SUMS], means)[0][0]
    low, high = stats.ttest_1samp(slopes, 0).confidence_interval()
    assert f"({low:+.3f} to {high:+.3f}) points for OF1" in summary.answers[-1].grounds[0]


def test_a_page_of_ties_leads_with_its_controls_and_explains_every_gap(tmp_path):
    gains = dict.fromkeys([f"rfoex {each}" for each in SUMS], 0)
    write_study(tmp_path, *study(gains, n_datasets=2, spread=0, noise="pair"), None)
    page = unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    tables = re.findall(r"<table.*?</table>(?:</div>|\s)*(?:<p class=\"muted\">n/a: )?", page, re.DOTALL)
    assert not re.search(r"<td[^>]*>\s*(nan|None)?\s*</td>", page)
    gapped = [table for table in tables if ">n/a<" in table]
    assert len(gapped) == 2 and all(table.endswith("n/a: ") for table in gapped)
    headers = [re.findall(r"<th [^>]*>(.*?)</th>", table) for table in tables]
    assert [header[1:3] for header in headers if "none" in header] == [["none", "random"]] * 4
    assert ">tie of 5<" in page
