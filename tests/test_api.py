import numpy as np
import pandas as pd
import pytest

from outsift import find_outliers
from outsift.errors import InputError
from tests.tables import blobs, random_labels

COLUMNS = "row id label score p_wrong flagged removed kind suggested_label reason of1 of2 of3"


def test_results_line_up_with_a_repeated_index_around_blank_labels():
    frame, flipped = blobs(noise=0.03, gap=8)
    blank = np.setdiff1d([0, 1, 50], flipped)
    frame.loc[blank, "label"] = None
    frame.index = pd.Index(np.arange(300)[::-1] // 2, name="key")
    rows = find_outliers(frame, "label")
    assert rows.columns.tolist() == COLUMNS.split()
    assert rows.index.equals(frame.index)
    assert np.flatnonzero(rows["removed"]).tolist() == flipped.tolist()
    assert np.flatnonzero(rows["score"].isna()).tolist() == blank.tolist()
    assert set(rows["kind"][rows["removed"]]) == {"wrong_label"}


@pytest.mark.parametrize("detector", ["rfoex", "rfoex-leaf", "lof", "iforest"])
def test_the_other_detectors_remove_three_percent_as_outliers(detector):
    rows = find_outliers(blobs(noise=0.03)[0], "label", detector)
    assert rows["kind"][rows["removed"]].tolist() == ["outlier"] * 9
    assert rows["p_wrong"].isna().all()
    assert rows[["score", "of1", "of2", "of3"]].notna().all(axis=None)


def test_none_flags_without_removing():
    rows = find_outliers(blobs(noise=0.03, gap=8)[0], "label", remove="none")
    assert (rows["flagged"].sum(), rows["removed"].sum()) == (9, 0)


def test_a_three_row_class_is_kept_whole_while_the_rest_is_checked():
    frame, flipped = blobs(103, noise=0.04, gap=8)
    tiny = np.setdiff1d(np.arange(103), flipped)[:3]
    frame.loc[tiny, "label"] = "rare"
    assert (
        np.flatnonzero(find_outliers(frame, "label", labels="judged")["removed"]).tolist() == flipped.tolist()
    )


def test_clean_separate_classes_have_no_flags():
    assert not find_outliers(blobs(gap=10)[0], "label")["flagged"].any()


@pytest.mark.parametrize("minority", [0.5, 0.2, 0.05])
def test_random_labels_are_not_noise(minority):
    rows = find_outliers(random_labels(minority=minority), "label")
    assert rows.groupby("label")["removed"].mean().max() < 0.02


def test_a_mistyped_setting_is_refused():
    with pytest.raises(InputError, match="Unknown setting 'remov'"):
        find_outliers(blobs()[0], "label", remov="5%")
