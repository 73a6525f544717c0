"""Columns that look like ids, text or leaks, and are none."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from outsift.config.table import ColumnOptions
from outsift.data.columns.roles import infer_dataset
from outsift.data.sources.packing import decode
from tests.tables import blobs


def infer(frame, **options):
    return infer_dataset(frame, ColumnOptions(target="label", **options))


@pytest.mark.parametrize(
    "write",
    [
        lambda v: f"-${-v:,.2f}" if v < 0 else f"${v:,.2f}",
        lambda v: f"(${-v:,.2f})" if v < 0 else f"${v:,.2f}",
        lambda v: f"USD {v:.2f}",
        lambda v: f"{v:.2f} €",
        lambda v: f"{v:.2f}",
    ],
)
@pytest.mark.parametrize("placeholder", ["-", "not known"])
def test_money_with_common_placeholders_is_a_number(write, placeholder):
    frame, _ = blobs()
    amounts = (1000 * frame["x2"]).round(2).where(frame.index % 8 > 0)
    dataset = infer(frame.assign(x2=[placeholder if np.isnan(v) else write(v) for v in amounts]))
    assert_allclose(dataset.features["x2"], amounts)


@pytest.mark.parametrize("seed", range(4))
def test_the_best_of_several_good_measurements_is_no_leak(seed):
    rng, y = np.random.default_rng(seed), np.arange(400) % 2
    frame = pd.DataFrame({"a": rng.normal(6 * y), "b": rng.normal(3 * y), "label": y ^ (np.arange(400) < 3)})
    assert infer(frame).columns["a"].role == "feature"


def test_bytes_are_ignored_and_one_name_is_a_list():
    dataset = infer(blobs()[0].assign(blob=[b"\xff\xfe", b"a"] * 150), ignore="x3")
    assert [dataset.columns[name].role for name in ("blob", "x3")] == ["ignored", "ignored"]


def test_a_class_within_one_group_is_said_to_be_unchecked():
    frame, _ = blobs()
    (note,) = infer(frame.assign(site=np.where(frame["label"] == "yes", -1, frame.index)), group="site").notes
    assert note.startswith("All rows of 'yes' are in one group")


@pytest.mark.parametrize("words", ["très élevé;Besançon", "Größe;Köln", "più;città"])
@pytest.mark.parametrize("rows", [20, 21])
def test_western_european_text_in_excels_encoding(words, rows):
    text = "y;v\n" + f"{words}\nother;Oslo\n" * rows
    assert decode(text.encode("cp1252"), "t.csv").utf8.decode() == text


def test_a_code_page_with_an_even_number_of_bytes_is_not_taken_for_utf_16():
    text = "y;v\n" + "niño;España\nadulto;Logroño\n" * 20
    assert decode(text.encode("cp1252"), "t.csv").utf8.count(b";") == 41


def test_plain_ascii_is_no_code_page():
    assert decode(b"y,v\na,1\nb,2\n", "t.csv").encoding == "utf-8"
