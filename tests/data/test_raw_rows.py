import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from outsift.config import CleanConfig
from outsift.data.columns.roles import infer_dataset
from outsift.data.encoding import FeatureMatrix
from outsift.data.raw_rows import RawRows
from outsift.data.sources import load_table
from outsift.errors import InputError


@pytest.fixture
def export(tmp_path):
    rng = np.random.default_rng(0)
    lines = [
        f"{rng.integers(9)},{rng.integers(1000)};{i % 28 + 1}/{i % 12 + 1}/2024;00{i % 3};{['true', 'false'][i % 2]};"
        f"{rng.integers(50, 99)} kg;{rng.choice(['a', 'b'])}"
        for i in range(60)
    ]
    text = "\n".join(["size;seen;code;flag;weight;label", *lines])
    (tmp_path / "t.csv").write_text(text)
    config = CleanConfig(source=str(tmp_path / "t.csv"), target="label")
    table = load_table(config.source, config)
    dataset = infer_dataset(table.frame, config)
    assert dataset.features.shape[1] == 5
    return text, RawRows.of(table, dataset), FeatureMatrix.of(dataset.features).values


@pytest.mark.parametrize(
    "reading", [{}, {"dtype": str}, {"decimal": ",", "parse_dates": ["seen"], "dayfirst": True}]
)
def test_each_row_alone_is_coded_as_it_was_in_training(export, reading):
    text, raw, expected = export
    frame = pd.read_csv(io.StringIO(text), sep=";", **reading).iloc[:, ::-1]
    assert_allclose(raw.code(frame).values, expected)
    assert_allclose(np.vstack([raw.code(frame[i : i + 1]).values for i in range(15)]), expected[:15])


def test_unreadable_cells_are_gaps_and_a_missing_column_is_named(export):
    text, raw, expected = export
    frame = pd.read_csv(io.StringIO(text), sep=";", dtype=str)
    frame.iloc[3] = "unheard of"
    expected[3] = np.nan
    assert_allclose(raw.code(frame).values, expected)
    with pytest.raises(InputError, match="'seen'"):
        raw.code(frame.drop(columns="seen"))
