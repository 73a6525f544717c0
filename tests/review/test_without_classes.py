"""The review of a numeric target, and of a table without any."""

import numpy as np
import pandas as pd
import pytest

import outsift
from outsift.errors import InputError
from tests.review.test_edits import GERMAN, filled_in
from tests.runs import read_excel
from tests.tables import blobs

SLIPPED = [5, 50, 95, 140, 185, 230]


def prices():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"area": rng.uniform(30, 150, 240).round(1), "rooms": rng.integers(1, 6, 240)})
    true = (2 * frame.area + 10 * frame.rooms + rng.normal(0, 4, 240)).round(1)
    return frame.assign(price=true.mask(frame.index.isin(SLIPPED), (true * 100).round())), true


def test_a_number_is_accepted_or_typed_in_python_and_in_the_sheet(tmp_path):
    (frame, true), source = prices(), tmp_path / "flats.csv"
    frame.to_csv(source, **GERMAN)
    result = outsift.audit(source, "price", evaluate=False, out=tmp_path / "out")
    review, (first, second, third, fourth, *_) = result.review(), SLIPPED
    assert set(SLIPPED) <= set(review.next(20)) and review.remaining().high >= len(SLIPPED)
    view = review.show(first)
    low, high = (float(end.replace(",", ".")) for end in view.usual.split(" to "))
    assert (
        view.suggestion == str(true[first]).replace(".", ",").removesuffix(",0") and low < true[first] < high
    )
    with pytest.raises(InputError, match="'price' cannot hold 'dear'"):
        review.decide(first, "relabel", "dear")
    review.accept(first)
    review.decide(second, "relabel", "1,125")

    sheet = tmp_path / "out" / "review.xlsx"
    line = read_excel(sheet).set_index("row_number").loc[first + 1]
    assert (line.suggested_label, line.usual_range) == (view.suggestion, view.usual)
    typed = filled_in(sheet, {third: {"decision": "accept"}, fourth: {"new_label": 2.125}})
    later = outsift.audit(source, "price", evaluate=False, decisions=typed, out=tmp_path / "next")
    cleaned = (
        pd.read_csv(tmp_path / "next" / "cleaned.csv", sep=";", decimal=",")
        .set_index(["area", "rooms"])
        .price
    )
    expected = [true[first], 1.125, true[third], 2.125]
    assert [cleaned[frame.area[row], frame.rooms[row]].item() for row in SLIPPED[:4]] == expected
    assert later.rows.p_wrong[SLIPPED[:4]].eq(1).all()


def test_answers_on_numbers_settle_whether_rows_go():
    result = outsift.audit(prices()[0], "price", evaluate=False)
    assert result.rows.removed[SLIPPED].all()
    result.review().decide(SLIPPED[:5], "keep")
    assert not result.rows.removed.any() and any("has kept 5 of 5" in note for note in result.notes)


def test_without_a_target_the_queue_and_the_estimate_follow_the_answers(tmp_path):
    frame, rng = blobs(400, gap=0)[0].drop(columns="label"), np.random.default_rng(0)
    faulty, rare = list(range(10)), list(range(10, 20))
    frame.iloc[:20] = rng.normal(0, 0.3, (20, 4)) + np.repeat([[3, 3, -3, 3], [-3, -3, 3, -3]], 10, axis=0)
    result = outsift.audit(frame)
    review = result.review()
    with pytest.raises(InputError, match="no target"):
        review.decide(0, "relabel", 1)
    review.decide(faulty[:4], "remove")
    review.decide(rare[:4], "keep")
    chances = review.overview().p_wrong
    assert chances[faulty[4:]].min() > chances[rare[4:]].max() and review.next(1)[0] in faulty
    before = review.remaining()
    review.decide_each({row: ("remove" if row in faulty else "keep", None) for row in review.next(40)})
    assert result.removed.index.tolist() == faulty
    assert review.remaining().estimate < 5 < before.estimate
    assert not any("label" in name for name in read_excel(result.save(tmp_path / "out") / "review.xlsx"))
