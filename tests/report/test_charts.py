import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors import RFOEX
from outsift.report.heat_map import proximity_heat_map
from outsift.report.plots import Axis
from outsift.targets import Classes
from tests.tables import blobs


@pytest.mark.parametrize(
    ("low", "high", "ticks"),
    [(0, 1, (0, 0.2, 0.4, 0.6, 0.8, 1)), (-0.3, 12, (-5, 0, 5, 10, 15)), (3, 3, (2, 2.5, 3, 3.5, 4))],
)
def test_an_axis_has_round_ticks(low, high, ticks):
    assert Axis.over(low, high).ticks == ticks


@given(st.floats(-1e12, 1e12), st.floats(0, 1e12))
def test_an_axis_spans_its_values_with_a_few_ticks(low, span):
    axis = Axis.over(low, low + span)
    assert 3 <= len(set(axis.ticks)) == len(axis.ticks) <= 7
    assert 5 <= float(axis.at(low)[:-1]) <= float(axis.at(low + span)[:-1]) <= 95


def test_the_heat_map_shows_each_class_as_a_dark_block():
    frame = blobs(100, gap=20)[0]
    labels = (frame.pop("label") == "yes").to_numpy(int)
    proximities = RFOEX(random_state=0).fit(frame, labels).proximities_
    rows = LabelledRows.build(FeatureMatrix.of(frame), labels, target=Classes(("příjmení\n", "$a^$")))
    picture = proximity_heat_map(proximities, rows, np.zeros(100))
    grey = np.asarray(Image.open(io.BytesIO(picture)).convert("L"))
    blocks = [[grey[y : y + 200, x : x + 200].mean() for x in (250, 550)] for y in (90, 390)]
    assert (np.array(blocks) < 128).tolist() == [[True, False], [False, True]]
