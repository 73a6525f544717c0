"""Errors that a model would learn: behind a column, a copy or a spelling."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler
from sklearn.datasets import load_iris

from outsift import audit, find_outliers
from outsift.config.clean import EvaluateOptions
from outsift.evaluation.plan import plan_folds
from tests.tables import blobs, outcomes

OTHER = {"yes": "no", "no": "yes"}


def run(frame, **settings):
    return audit(frame, "label", evaluate=False, **settings)


def of_kind(result, kind):
    return np.flatnonzero(result.rows["kind"] == kind)


def notes_on(result, words):
    return [note for note in result.notes if words in note]


@pytest.mark.parametrize("column", ["annotator", "desk", "day", "annotator_id", ""])
def test_a_slice_is_named_with_its_counts_and_flagged_but_not_removed(column, tmp_path):
    frame, rng = blobs(800, gap=8)[0], np.random.default_rng(0)
    part = rng.integers(20, size=800) if column else np.arange(800) // 40
    cells = {
        "annotator": pd.Series(part).map(lambda k: chr(65 + k)),
        "desk": part + 100,
        "day": pd.Timestamp("2024-03-01") + pd.to_timedelta(part, unit="D"),
        "annotator_id": part,
    }
    frame = frame if column else frame.sample(frac=1, random_state=0, ignore_index=True)
    frame.loc[part == 7, "label"] = frame["label"].map(OTHER)
    result = run(frame.assign(**{column: cells[column]}) if column else frame, out=tmp_path / "out")
    where = {
        "annotator": "is H",
        "desk": "is 107",
        "day": "from 2024-03-08 to 2024-03-08",
        "annotator_id": "is 7",
    }
    (note,) = notes_on(result, "disagree")
    n, n_yes = (part == 7).sum(), (frame.label[part == 7] == "yes").sum()
    assert column in note and where.get(column, "row 280 to row 319") in note
    assert f"{n} of {n} labels" in note and f"{n_yes} labelled 'yes' look like 'no'" in note
    assert of_kind(result, "slice").tolist() == np.flatnonzero(part == 7).tolist()
    assert (part[result.rows["score"].nlargest(n).index] == 7).mean() > 0.9
    assert not result.rows["removed"].any()
    assert 'id="slices"' in (tmp_path / "out" / "report.html").read_text()
    assert not result.summary.without_cells().slices


@pytest.mark.parametrize("seed", range(4))
def test_even_noise_and_real_risk_factors_make_no_slice(seed):
    rng = np.random.default_rng(seed)
    noisy = blobs(800, noise=0.1, seed=seed)[0].assign(shop=rng.choice([*"abcdefgh"], 800))
    risky = outcomes(seed, 2000).assign(plan=rng.choice([*"abcde"], 2000))
    risky.loc[(risky.plan == "a") & (rng.random(2000) < 0.4), "label"] = "left"
    assert not any(run(frame).summary.slices for frame in (noisy, risky))


def test_one_value_of_an_amount_is_no_slice(shared):
    assert not audit(shared / "data/classification/adult.arff", evaluate=False).summary.slices


@pytest.mark.parametrize("kind", ["time", "shuffled time", "ticket"])
def test_the_order_of_entry_does_not_vouch_for_labels(kind):
    frame, flipped = blobs(400, noise=0.05)
    frame = frame.sort_values("label", kind="stable")
    times = pd.date_range("2024-01-01", periods=400, freq="h")
    frame["entry"] = np.random.default_rng(0).integers(1, 40, 400).cumsum() if kind == "ticket" else times
    result = run(frame.sort_index() if kind == "shuffled time" else frame)
    assert result.summary.columns["entry"] == "leak"
    assert len(result.removed.index.intersection(flipped)) >= 18


@pytest.mark.parametrize("form", ["breed", "breed_id", "code", "threshold"])
@pytest.mark.parametrize("others_know", [0, 2.5])
def test_an_honest_column_that_decides_the_label_exposes_its_exceptions(form, others_know):
    rng = np.random.default_rng(0)
    breed = rng.integers(60, size=1500)
    truth = breed >= 30 if form == "threshold" else rng.permutation(60)[breed] % 2 == 1
    cells = {"code": 10_000 + 37 * breed, "threshold": breed + rng.random(1500)}.get(
        form, [f"b{k}" for k in breed]
    )
    wrong = np.arange(1500) % 100 == 0
    frame = pd.DataFrame(
        {form: cells, "a": rng.normal(size=1500) + others_know * truth, "label": truth ^ wrong}
    )
    result = run(frame.assign(b=rng.normal(size=1500)))
    assert result.summary.columns[form] == "feature"
    assert result.rows["removed"][wrong].sum() >= 13 and result.rows["removed"].sum() <= 18


@pytest.mark.parametrize("own_slips", [0, 8])
def test_a_column_made_from_the_label_still_hides_no_error(own_slips):
    frame, flipped = blobs(1000, noise=0.1, gap=5)
    code = frame["label"].map({"yes": "Y", "no": "N"}) + np.resize([*"123"], 1000)
    slipped = np.setdiff1d(np.arange(1000), flipped)[:own_slips]
    code[slipped] = code[slipped].str.translate(str.maketrans("YN", "NY"))
    result = run(frame.assign(billing=code))
    assert result.summary.columns["billing"] == "leak"
    assert result.rows["removed"][flipped].sum() >= 90 and not result.rows["removed"][slipped].any()


def test_a_visit_that_its_patients_other_visits_contradict_is_a_conflict():
    frame, _ = blobs(600, gap=1)
    frame["patient_id"] = np.arange(600) % 2 + np.arange(600) // 12 * 2
    frame.loc[[5, 300], "label"] = frame["label"].map(OTHER)
    result = run(frame)
    assert result.summary.columns["patient_id"] == "group"
    assert of_kind(result, "conflict").tolist() == [5, 300]


@pytest.mark.parametrize("change", ["rounded", "jittered", "stamped", "one column"])
def test_near_copies_are_one_unit_for_the_detector_and_the_verdict(change):
    base, flipped = blobs(200, noise=0.05, gap=8, width=6)
    rng, record = np.random.default_rng(1), np.tile(np.arange(200), 3)
    frame, cells = base.iloc[record].reset_index(drop=True), list(base)[:-1]
    if change == "rounded":
        frame[cells] = np.vstack([base[cells].round(digits) for digits in (4, 3, 2)])
    elif change == "stamped":
        frame["exported"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(
            rng.integers(10**7, size=600), unit="s"
        )
    else:
        moved = cells if change == "jittered" else cells[-1:]
        frame[moved] += rng.normal(0, 0.002, (600, len(moved)))
    result = run(frame)
    found = record[of_kind(result, "wrong_label")]
    assert len(found) >= 27 and set(found) <= set(flipped)
    assert notes_on(result, "Near-copies")[0].count(": 400.") == 1
    plan = plan_folds(result.outcome.reference.rows, EvaluateOptions(), 0)
    for fold in plan.folds:
        assert not set(record[plan.rows.positions[fold.train]]) & set(record[plan.rows.positions[fold.test]])


@pytest.mark.parametrize("width", [1, 2, 3, 8])
def test_a_plain_cloud_has_no_near_copies(width):
    cells = pd.DataFrame(np.random.default_rng(width).normal(size=(3000, width)))
    result = run(cells.assign(label=cells[0] > 0))
    assert not notes_on(result, "Near-copies") and not notes_on(result, "oversampled")


@pytest.mark.parametrize("seed", range(4))
def test_customers_with_the_same_answers_are_no_near_copies_but_their_copies_are(shared, seed):
    frame = pd.read_csv(shared / "data/outcomes/wa_churn.csv").rename(columns={"outcome": "label"})
    frame = frame.sample(1000, random_state=seed)
    assert not notes_on(run(frame), "Near-copies")
    copies = frame[:200].assign(total_charges=lambda own: own.total_charges + 0.01)
    assert notes_on(run(pd.concat([frame, copies])), "Near-copies")


def test_exact_copies_change_no_score():
    frame, _ = blobs(noise=0.1, gap=4)
    once, twice = (find_outliers(table, "label") for table in (frame, pd.concat([frame, frame[:150]])))
    assert np.array_equal(twice["score"], pd.concat([once, once[:150]])["score"])


@pytest.mark.parametrize(
    ("sampler", "sign"), [(RandomOverSampler, "are copies"), (SMOTE, "between two others")]
)
def test_an_oversampled_table_is_named(sampler, sign):
    frame, _ = blobs(800, gap=3)
    frame = frame[(frame.label == "no") | (frame.index < 200)]
    assert not notes_on(run(frame), "oversampled")
    X, y = sampler(random_state=0).fit_resample(frame.iloc[:, :-1], frame["label"])
    (note,) = notes_on(run(X.assign(label=y)), "oversampled")
    assert sign in note and "label 'yes'" in note


def test_a_slip_of_the_finger_gets_its_class_but_another_name_or_place_does_not():
    frame, _ = blobs(400, gap=8)
    frame["label"] = frame["label"].map({"no": "approved grade A", "yes": "declined 2023"})
    typed = {0: "aproved grade A", 2: "apprvoed grade A", 1: "declinde 2023"}
    others = {
        4: "approved grade B",
        3: "declined 2024",
        6: "decline 2023",
    }  # the last sits among the approved
    frame.loc[[*typed, *others], "label"] = [*typed.values(), *others.values()]
    rows = run(frame).rows
    assert np.flatnonzero(rows["kind"] == "wrong_label").tolist() == [0, 1, 2]
    assert rows["suggested_label"][[0, 2, 1]].tolist() == [*["approved grade A"] * 2, "declined 2023"]
    assert "misspelling of 'declined 2023'" in rows["reason"][1] and not rows["removed"].any()


def test_a_key_that_sticks_is_one_slip():
    frame, _ = blobs(400, gap=8)
    frame["label"] = frame["label"].map({"no": "Gala", "yes": "Elstar"})
    frame.loc[0, "label"] = "Gaalaa"
    assert "misspelling of 'Gala'" in run(frame).rows["reason"][0]


def test_the_hospitals_misspelt_conditions(shared):
    rows = find_outliers(shared / "data/cells/hospital_dirty.csv", "condition")
    truth = pd.read_csv(shared / "data/cells/hospital_clean.csv").rename(columns=str.lower)["condition"]
    assert (rows["suggested_label"] == truth)[rows["label"] != truth].sum() >= 30
    assert not (rows["kind"] == "wrong_label")[rows["label"] == truth].any()


def test_glaring_errors_go_at_every_seed_although_two_other_classes_overlap():
    frame, wrong = load_iris(as_frame=True).frame, [3, 10, 20, 60, 120, 130]
    frame.loc[wrong, "target"] = [2, 2, 1, 0, 0, 0]
    assert all(find_outliers(frame, "target", seed=seed)["removed"][wrong].sum() >= 5 for seed in range(6))
