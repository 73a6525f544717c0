import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from outsift.evaluation.folds import forward_folds, repeated_folds, stratified_sample

seeds = st.integers(0, 2**32)


@given(seeds, st.integers(10, 200))
def test_each_row_is_tested_once_a_repeat_with_classes_spread_evenly(seed, n):
    labels = np.random.default_rng(seed).geometric(0.5, size=n) - 1
    folds = repeated_folds(labels, None, 5, 2, seed)
    assert np.bincount(np.concatenate([fold.test for fold in folds])).tolist() == [2] * n
    assert all(sorted([*fold.train, *fold.test]) == list(range(n)) for fold in folds)
    per_class = [np.bincount(labels[fold.test], minlength=labels.max() + 1) for fold in folds]
    assert np.ptp(per_class, axis=0).max() <= 1


@given(seeds)
def test_no_fold_splits_a_group_or_trains_on_the_future(seed):
    rng = np.random.default_rng(seed)
    groups, times = rng.integers(60, size=120), rng.integers(30, size=120).astype(float)
    by_time = forward_folds(times, groups, 5, seed)
    for fold in [*repeated_folds(rng.integers(3, size=120), groups, 5, 1, seed), *by_time]:
        assert len(fold.test) and not set(groups[fold.train]) & set(groups[fold.test])
    assert len(by_time) >= 3
    assert all(times[fold.train].max() < times[fold.test].min() for fold in by_time)


def test_a_sample_keeps_proportions_and_whole_groups():
    labels, groups = np.repeat([0, 1], [9000, 1000]), np.arange(10_000) // 4
    assert np.bincount(labels[stratified_sample(labels, None, 500, 0)]).tolist() == [450, 50]
    sample = stratified_sample(labels, groups, 500, 0)
    assert np.unique(groups[sample], return_counts=True)[1].tolist() == [4] * 125


def test_groups_that_recur_all_through_time_leave_rows_to_train_on():
    folds = forward_folds(np.arange(400.0), np.arange(400) % 20, 5, 0)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(200, 400))
    assert min(len(fold.train) for fold in folds) >= 130
