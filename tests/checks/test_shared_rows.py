"""Copies of training rows in a test table."""

import itertools

import numpy as np
import pandas as pd
import pytest

from outsift.checks.shared_rows import find_shared_rows


def cases(n, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 5)) * [1, 3, 10, 100, 0.001], columns=list("abcde"))
    kind = pd.Categorical(rng.choice(list("xyz"), n), list("xyz"))
    return frame.assign(kind=kind, serial=seed * n + rng.permutation(n))


TRAIN, TEST = cases(1500, 0), cases(500, 4)
PLANTED = TRAIN[100:300]
NUMBERS = PLANTED[list("abcde")]


def listed(train, test, **options):
    pairs = find_shared_rows(train, test, **options)
    return list(zip(pairs.test_row, pairs.train_row, strict=True))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"serial": 9000 + np.arange(200)},
        NUMBERS.round(1),
        {**NUMBERS.round(2), "serial": 9000 + np.arange(200)},
        NUMBERS.map(lambda value: float(f"{value:.3g}")),
        NUMBERS.astype("float32"),
        NUMBERS[["c", "d"]].round(),
        NUMBERS * 1.002,
    ],
)
def test_planted_rows_are_all_listed_with_their_originals_and_few_others(changes):
    pairs = find_shared_rows(TRAIN, pd.concat([PLANTED.assign(**changes), TEST]))
    assert pairs.test_row.tolist()[:200] == list(range(200))
    assert pairs.train_row.tolist()[:200] == list(range(100, 300))
    assert len(pairs) <= 202
    assert pairs.exact.all() == (len(changes) == 0)


def test_it_may_be_the_training_table_that_was_rounded():
    assert listed(TRAIN.round(1), pd.concat([PLANTED, TEST])) == [(i, 100 + i) for i in range(200)]


def test_an_honest_table_shares_nothing_and_a_single_copy_is_found():
    assert listed(TRAIN, TEST) == listed(TRAIN, TEST[:0]) == []
    assert listed(TRAIN, pd.concat([TEST, TRAIN[7:8]])) == [(500, 7)]


def test_rows_that_must_coincide_are_no_copies_unless_their_ids_are_equal_too():
    answers = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (2000, 6))).astype("category")
    train, test = answers[:1500], answers[1500:]
    assert len(test.merge(train.drop_duplicates())) > 400
    assert listed(train, test) == []
    ids = np.arange(1500), np.r_[3, 1500:2000]
    assert listed(train, pd.concat([train[3:4], test]), ids=ids) == [(0, 3)]


def test_copies_are_found_among_categories_where_no_two_training_rows_are_equal():
    grid = pd.DataFrame(itertools.product("abcd", repeat=5)).astype("category").sample(frac=1, random_state=0)
    assert listed(grid[:800], grid[800:]) == []
    assert listed(grid[:800], grid[790:]) == [(i, 790 + i) for i in range(10)]


def test_texts_are_compared_without_case_and_spacing():
    train = pd.DataFrame({"text": ["My card is lost", "Where is my refund?", None]})
    test = pd.DataFrame({"text": ["Close my account", " where is my  REFUND?"]})
    assert listed(train, test) == [(1, 1)]


def test_a_text_is_listed_however_often_the_training_rows_repeat_theirs():
    texts = pd.DataFrame(
        {"text": ["wow", "check out my channel", "so good", "wow", "check out my channel"] * 20}
    )
    pairs = find_shared_rows(texts[:60], texts[60:62]).drop_duplicates("test_row")
    assert pairs.may_be_chance.tolist() == [True, False]


@pytest.mark.parametrize("columns", [["d"], ["c", "kind"]])
def test_planted_rows_are_all_listed_in_a_table_of_few_columns(columns):
    train, test = (own[columns].round(1) for own in (TRAIN, pd.concat([PLANTED, TEST])))
    assert set(find_shared_rows(train, test).test_row) >= set(range(200))
