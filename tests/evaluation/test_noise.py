import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outsift.data.encoding import FeatureMatrix
from outsift.errors import InputError
from outsift.evaluation.noise import NOISE_KINDS, inject_noise

POSITION = np.linspace(0, 3, 900, endpoint=False)
LINE = FeatureMatrix.of(pd.DataFrame({"x": POSITION}))
LABELS = POSITION.astype(np.int64)


def planted(kind, rate, seed=0, labels=LABELS):
    return inject_noise(LINE, labels, kind, rate, np.random.default_rng(seed))


@given(st.sampled_from(NOISE_KINDS), st.integers(0, 100), st.integers(0, 99))
def test_exactly_the_rate_is_wrong_and_only_used_classes_appear(kind, percent, seed):
    labels = LABELS * 2
    noisy = planted(kind, percent / 100, seed, labels)
    assert (noisy != labels).sum() == percent * (3 if kind == "one-way" else 9)
    assert set(noisy) <= {0, 2, 4}
    assert (labels == LABELS * 2).all()


@pytest.mark.parametrize(("kind", "n_routes"), [("uniform", 6), ("pair", 3), ("one-way", 1)])
def test_routes_between_classes(kind, n_routes):
    assert len({(a, b) for a, b in zip(LABELS, planted(kind, 0.3), strict=True) if a != b}) == n_routes


def test_near_boundary_rows_go_to_the_class_next_door():
    noisy = planted("near-boundary", 0.1)
    flipped = noisy != LABELS
    to_boundary = np.minimum(abs(POSITION - 1), abs(POSITION - 2))
    assert to_boundary[flipped].mean() < 0.5 * to_boundary.mean()
    assert (abs(noisy - LABELS)[flipped] == 1).all()


@pytest.mark.parametrize(
    ("kind", "rate", "labels", "message"),
    [("odd", 0.1, LABELS, "'odd'"), ("pair", 5, LABELS, "not 5"), ("pair", 0.1, LABELS * 0, "two classes")],
)
def test_bad_input_is_named(kind, rate, labels, message):
    with pytest.raises(InputError, match=message):
        planted(kind, rate, labels=labels)
