"""What the report and the closing summary open with, and whether the commands in them work."""

import html
import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

from outsift import audit
from outsift.cli import main
from outsift.errors import InputError, TooManyFlaggedError
from outsift.evaluation.verdict import MEAN, Evaluation, Gain
from outsift.report.wording import verdict_sentences
from tests.tables import blobs, one_way_exceptions, prices, random_labels


@pytest.fixture
def clean(tmp_path, monkeypatch, capsys):
    """Run a command line, and give what it printed, its commands, its report and its summary."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        assert main(shlex.split(line)[1:]) == 0
        printed = capsys.readouterr().out
        folder = tmp_path / re.search(r"^Results: +(.+)$", printed, re.MULTILINE)[1]
        commands = re.findall(r"^  (outsift clean .+)$", printed, re.MULTILINE)
        page = (folder / "report.html").read_text(encoding="utf-8")
        return " ".join(printed.split()), commands, page, json.loads((folder / "summary.json").read_text())

    return run


def test_it_opens_with_the_count_the_file_and_the_columns_and_the_gain_comes_second(clean, tmp_path):
    frame, flipped = blobs(noise=0.1, gap=8)
    frame.loc[np.setdiff1d(range(300), flipped)[0], "x3"] = -9999
    frame.assign(billed=frame.label.str.upper()).to_csv(tmp_path / "my table.csv", index=False)
    printed, commands, page, summary = clean(
        "outsift clean 'my table.csv' --target label --no-track --classifier j48 --repeats 1"
    )
    n = summary["n_removed"]
    for text in (printed, " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())):
        said = [
            f"{n} of 300 labels look wrong",
            f"Use cleaned.csv: it has {300 - n} of the 300 rows",
            "1 row with a suspect cell",
            "billed (gives the label away)",
            "--use billed",
            "The classifiers' accuracy goes from",
            "ROC AUC",
            "they predict '",
        ]
        assert (places := [text.index(words) for words in said]) == sorted(places)
    kept = pd.read_csv(tmp_path / summary["folder"] / "cleaned.csv")["label"].value_counts()
    assert f"{(frame.label == 'no').mean():.1%} →&nbsp;{kept['no'] / kept.sum():.1%}" in page
    reviewed, using = (clean(command)[3] for command in commands)
    assert (reviewed["n_removed"], reviewed["settings"]["classifiers"]) == (n, ["j48"])
    assert using["columns"]["billed"] == "feature"


def test_the_question_comes_with_a_command_for_each_answer(clean, tmp_path):
    one_way_exceptions().to_csv(tmp_path / "t.csv", index=False)
    printed, commands, page, summary = clean("outsift clean t.csv --target label --no-track --no-evaluate")
    assert (
        "labels are in doubt: each may be a mistake or a true exception" in printed
        and printed.count("Can the labels in the column label be wrong?") == 1
    )
    assert "Chance wrong, if labels can be wrong" in page and "mislabelled" not in page
    offered = re.search(r"outsift review (\S+) Or fill in review.xlsx", printed)[1]
    assert str(tmp_path / offered) == summary["folder"]
    yes, no = (html.unescape(command) for command in re.findall(r"<pre><code>(.+?)</code>", page)[:2])
    assert [yes, no] == commands[:2]
    assert clean(yes)[3]["n_removed"] == summary["n_held"] > 0
    assert "recorded facts" in clean(no)[0]


def test_a_table_that_barely_predicts_its_label_says_just_that(clean, tmp_path):
    random_labels().to_csv(tmp_path / "t.csv", index=False)
    printed, commands, _, _ = clean("outsift clean t.csv --target label --no-track --no-evaluate")
    assert printed.startswith("t: The other columns barely predict label") and not commands
    assert printed.count("barely predict") == 1


@pytest.mark.parametrize(
    ("verdict", "moves", "words"),
    [
        ("no_evidence", (0, 0, 0), "makes no clear difference, on average"),
        ("no_evidence", (0, 0, 1), "raises ROC AUC, but makes no clear difference to accuracy"),
        ("no_evidence", (1, 0, 0), "raises accuracy, but balanced accuracy does not keep up"),
        ("helps", (1, 0, -1), "raises accuracy and lowers ROC AUC"),
        ("hurts", (1, -1, 0), "raises accuracy and lowers balanced accuracy"),
    ],
)
def test_the_verdict_names_every_interval_that_the_plot_shows_clear_of_zero(verdict, moves, words):
    summary = audit(blobs(60)[0], "label", evaluate=False).summary
    gains = tuple(
        Gain(arm, MEAN, metric, 0.8, 0.8 + 0.02 * move, 0.02 * move, 0.02 * move - 0.01, 0.02 * move + 0.01)
        for arm in ("cleaned", "random")
        for metric, move in zip(("accuracy", "balanced_accuracy", "roc_auc"), moves, strict=True)
    )
    told = type(summary)(**vars(summary) | {"verdict": verdict, "evaluation": Evaluation(verdict, "", gains)})
    assert words in verdict_sentences(told)[0]


def test_labels_that_a_reviewer_has_mended_are_not_said_to_stay_wrong(clean, tmp_path):
    frame, flipped = blobs(noise=0.1, gap=8)
    frame.to_csv(tmp_path / "t.csv", index=False)
    review = audit(tmp_path / "t.csv", "label", evaluate=False).review()
    for row in flipped[:11].tolist():
        review.decide(row, "relabel", {"yes": "no", "no": "yes"}[frame.label[row]])
    printed, _, _, summary = clean("outsift clean t.csv --target label --no-track --no-evaluate")
    assert f"settled 11 of 300 labels as wrong, and {summary['n_removed']} more look wrong" in printed
    assert "stay, flagged" not in printed


def test_numbers_are_spoken_of_as_values_and_drawn_beside_what_was_expected(clean, tmp_path):
    frame, slipped = prices(noise=0.05)
    frame.to_csv(tmp_path / "t.csv", index=False)
    printed, _, page, summary = clean(
        "outsift clean t.csv --target price --no-track --classifier logistic --repeats 1"
    )
    assert f"{len(slipped)} of 400 values of price look wrong" in printed
    assert "The regressors' mean absolute error goes from" in printed
    assert not re.search(
        "classifier|[Ll]abels", printed.replace("--classifier", "").replace("test labels", "")
    )
    assert summary["means"] == pytest.approx([frame.price.mean(), frame.price.drop(slipped).mean()])
    assert f"{frame.price.drop(slipped).max():,.0f}" in page
    dots = re.findall(r'<circle cx="([\d.]+)%" cy="([\d.]+)" r="4" class="ring"><title>row (\d+)', page)
    assert sorted(int(row) - 1 for *_, row in dots) == slipped.tolist()
    too_large = frame.price > frame.area * 10_000
    for x, y, row in dots:  # above the diagonal, which runs from (14, 298) to (97, 24)
        assert ((298 - float(y)) / 274 > (float(x) - 14) / 83) == too_large[int(row) - 1]


def test_a_table_without_a_target_lists_its_cells_and_loses_rows_only_when_asked(clean, tmp_path):
    frame = prices()[0]
    frame.loc[5, "age"], frame.loc[9, ["area", "price"]] = -999, (9000, 3)
    frame.to_csv(tmp_path / "t.csv", index=False)
    printed, commands, page, summary = clean("outsift clean t.csv --no-target --no-track")
    cells = pd.read_parquet(f"{summary['folder']}/cells.parquet")
    assert {(5, "age", "-999"), (9, "area", "9000.0")} <= set(
        zip(cells.row, cells.column, cells.value, strict=True)
    )
    assert (summary["n_removed"], summary["task"], summary["skipped"]) == (0, "none", [])
    assert "age is -999" in page and "label" not in printed
    assert clean(commands[0])[3]["task"] == "none"
    assert clean("outsift clean t.csv --no-target --no-track --remove 1%")[3]["n_removed"] == 4


def test_zeros_that_look_like_gaps_are_listed_but_fail_no_run():
    frame = blobs(gap=9)[0].assign(pressure=np.random.default_rng(0).normal(75, 9, 300).round())
    frame.loc[:29, "pressure"] = 0
    assert len(audit(frame, "label", evaluate=False, fail_above="5%").cells) == 30
    with pytest.raises(TooManyFlaggedError):
        audit(frame.replace({"pressure": {0: -999}}), "label", evaluate=False, fail_above="5%")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"target": "price", "metric": "accuracy"}, "'price' holds numbers. Choose mae"),
        ({"target": "district", "metric": "mae"}, "holds classes. Choose accuracy"),
        ({"detector": "lof", "per_class": True}, "needs classes, but the table has no target"),
        ({"labels": "judged"}, "is about the target"),
    ],
)
def test_a_setting_for_another_kind_of_target_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        audit(prices()[0], **settings)
