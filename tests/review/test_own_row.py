"""A decision reaches its own row, or is reported."""

import gzip
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from outsift.review import row_index
from outsift.review.matching import CHANGED, GONE, TWINS, UNKNOWN
from tests.data.sheets import save_sheet
from tests.review.sheets import decide_on, given_to, outcome, sheet_for
from tests.tables import blobs

AS_DECIDED = {11: "remove", 201: "keep", 31: "remove"}


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


@pytest.fixture
def twins():
    """Ids from 1, of which 11 and 201 have equal cells."""
    frame = blobs(300)[0]
    frame.iloc[200] = frame.iloc[10]
    return frame.assign(id=range(1, 301))


@pytest.mark.parametrize(
    ("change", "actions", "whys"),
    [
        (lambda f: f[::-1], AS_DECIDED, []),
        (lambda f: f.assign(id=f.id + 300), {}, [GONE] * 3),
        (lambda f: f[f.id != 11], {201: "keep", 31: "remove"}, [GONE]),
        (lambda f: f[f.id != 201], {11: "remove", 31: "remove"}, [GONE]),
        (lambda f: f.assign(x0=f.x0.mask(f.id == 31, 9)).drop(index=5), {11: "remove", 201: "keep"}, [CHANGED]),
        (lambda f: f.assign(x0=f.x0.mask(f.id == 31, 9)), {11: "remove", 201: "keep"}, [UNKNOWN]),
        (lambda f: f[::-1].assign(id=range(1, 301)), {270: "remove"}, [TWINS] * 2),
        (lambda f: f.assign(id=f.id.astype(str).mask(f.id == 7, "?x"))[::-1], AS_DECIDED, []),
    ],
    ids=["reversed", "next month", "carried out", "twin gone", "edited", "in doubt", "renumbered", "bad id"],
)  # fmt: skip
def test_ids_from_one_tell_equal_rows_apart(twins, tmp_path, change, actions, whys):
    decide_on(saved(twins, tmp_path / "t-2027-01.csv"), {10: "remove", 200: "keep", 30: "remove"})
    later = change(twins)
    found, lapsed = outcome(saved(later, tmp_path / "t-2027-02.csv"))
    assert ({int(later.id.iloc[row]): action for row, action in found.items()}, lapsed) == (actions, whys)


def test_the_removal_of_an_edited_row_does_not_pass_to_its_twin(twins, tmp_path):
    decide_on(saved(twins, tmp_path / "t.csv"), {10: "remove"})
    twins.loc[10, "x0"] = 9
    assert outcome(saved(twins, tmp_path / "t.csv")) == ({}, [TWINS])


def test_a_stated_id_is_never_taken_for_a_row_number(twins, tmp_path):
    decide_on(saved(twins, tmp_path / "t.csv"), {30: "remove"}, id="id")
    assert outcome(saved(twins[::-1].assign(id=range(1, 301)), tmp_path / "t.csv"), id="id") == (
        {},
        [CHANGED],
    )


@pytest.mark.parametrize("numbered", [False, True])
def test_removing_one_of_two_equal_rows_never_removes_both(tmp_path, numbered):
    frame = blobs(40)[0]

    def export(rows):
        some = frame.iloc[rows]
        return saved(some.assign(id=range(1, len(some) + 1)) if numbered else some, tmp_path / "t.csv")

    decide_on(export([0, *range(40)]), {0: "remove"})
    assert outcome(export([0, 0, *range(40)]))[0] == {0: "remove"}
    found, lapsed = outcome(export(range(40)))
    assert not found and len(lapsed) == 1
    decide_on(export(range(40)), {0: "remove"})
    assert outcome(export(range(40)))[0] == {0: "remove"}


def test_a_column_that_was_constant_still_tells_equal_rows_apart(tmp_path):
    frame = blobs(40)[0]
    decide_on(saved(frame.assign(site="north"), tmp_path / "t.csv"), {3: "remove"})
    both = pd.concat([frame.assign(site="south"), frame.assign(site="north")])
    assert outcome(saved(both, tmp_path / "t.csv")) == ({43: "remove"}, [])


def test_a_row_that_is_only_read_the_same_does_not_inherit_a_decision(tmp_path):
    frame = blobs(40)[0].astype(str)
    frame.iloc[1] = frame.iloc[0]
    frame.loc[[0, 1], "x3"] = ["NA", ""]
    decide_on(saved(frame, tmp_path / "t.csv"), {0: "remove"})
    assert outcome(saved(frame[::-1], tmp_path / "t.csv")) == ({39: "remove"}, [])
    assert outcome(saved(frame[1:], tmp_path / "t.csv")) == ({}, [UNKNOWN])


def test_a_decision_survives_saving_the_table_in_another_way(tmp_path):
    frame = blobs(40)[0].assign(day=pd.date_range("2024-01-01", periods=20).repeat(2), n=[1, 2, 3, 4] * 10)
    frame.to_csv(tmp_path / "t.csv", sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    decide_on(tmp_path / "t.csv", {3: "remove"})
    frame.astype({"n": float}).iloc[::-1, ::-1].assign(more=1).to_parquet(tmp_path / "t.parquet", index=False)
    assert outcome(tmp_path / "t.parquet") == ({36: "remove"}, [])


def test_a_frames_index_tells_equal_rows_apart(twins, tmp_path):
    frame = twins.set_index("id")
    sheet = sheet_for(frame, {10: "remove", 200: "keep"}, tmp_path / "sheet.csv")
    assert outcome(frame[::-1], decisions=sheet) == ({289: "remove", 99: "keep"}, [])
    assert outcome(frame.set_axis(frame.index + 300), decisions=sheet) == ({}, [GONE] * 2)


def arff(frame):
    header = "".join(f"@attribute {name} {'{no,yes}' if name == 'label' else 'string'}\n" for name in frame)
    return (
        f"@relation t\n{header}@data\n{frame.to_csv(index=False, header=False, quotechar=chr(39), quoting=1)}"
    )


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False, sep=";"),
    "tsv.gz": lambda frame, path: path.write_bytes(
        gzip.compress(frame.to_csv(index=False, sep="\t").encode())
    ),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="xlsxwriter"),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records", indent=1),
    "xls": lambda frame, path: save_sheet(path, [list(frame), *frame.to_numpy().tolist()]),
    "ods": lambda frame, path: save_sheet(path, [list(frame), *frame.to_numpy().tolist()]),
    "dat": lambda frame, path: path.write_text(frame.map(lambda cell: f'"{cell}"').to_string(index=False)),
    "arff": lambda frame, path: path.write_text(arff(frame)),
    "frame": None,
}
N = 24
BAD_CELLS = ["unknown", "-", "", "<0,5", "12 kg", "31.02.2024", "7", "south"]


def visits(rng, n):
    """So few values that many rows are equal."""
    values = {
        "dose": ["1,5", "2,25", "1.234,5"],
        "day": ["01.02.2024", "13.02.2024"],
        "ward": ["north", "south"],
        "site": ["A"],
        "label": ["no", "yes"],
    }
    return pd.DataFrame({name: rng.choice(own, n) for name, own in values.items()})


@pytest.mark.parametrize("form", WRITERS)
@settings(max_examples=8, phases=[Phase.generate])
@given(
    seed=st.integers(0, 10**6),
    ids=st.sampled_from(["none", "real", "from one", "renumbered"]),
    n_added=st.integers(0, 6),
    n_edited=st.sampled_from([0, 1, 3, 12]),
)
def test_whatever_happens_to_other_rows_a_decision_reaches_its_own_or_is_reported(
    tmp_path_factory, form, seed, ids, n_added, n_edited
):
    folder, rng = tmp_path_factory.mktemp("own"), np.random.default_rng(seed)

    def export(frame):
        """The index is the truth about which row is which, and only ids show it."""
        numbers = pd.Series(range(len(frame)) if ids == "renumbered" else frame.index, frame.index)
        if ids != "none":
            frame = frame.assign(id=numbers.map("P{}".format) if ids == "real" else numbers + 1)
        if form == "frame":
            return frame
        WRITERS[form](frame, folder / f"t.{form}")
        return folder / f"t.{form}"

    table = visits(rng, N + n_added)
    decided = rng.choice(N, 6, replace=False).tolist()
    other = table.label.map({"no": "yes", "yes": "no"})
    choices = {row: str(rng.choice(["keep", "remove", other[row]])) for row in decided}
    sheet = sheet_for(export(table[:N]), choices, folder / "sheet.csv")
    before = table[:N].copy()
    for row in rng.choice(table.index.difference(decided), n_edited, replace=False):
        table.loc[row, rng.choice(table.columns[:-1])] = rng.choice(BAD_CELLS)
    table = table.sample(frac=1, random_state=seed)
    matched = given_to(export(table), decisions=sheet, decimal="comma").reviewed.matched

    def known_as(row):
        return row if ids in ("real", "from one") else tuple(table.loc[row])

    reported = {lapsed.decision.key.row_number - 1 for lapsed in matched.lapsed}
    expected = [
        (known_as(row), choices[row].replace(other[row], "relabel")) for row in set(decided) - reported
    ]
    assert Counter((known_as(table.index[i]), action) for i, action in matched.actions.items()) == Counter(
        expected
    )
    # Reporting everything would not do: only a row with an equal one may be in doubt.
    in_doubt = before.iloc[:, :-1].duplicated(keep=False) | table.iloc[:, :-1].duplicated(keep=False)
    assert all(in_doubt[row] and ids != "real" for row in reported)


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_a_cell_that_holds_a_list_counts_like_any_other(tmp_path, suffix):
    frame = blobs(40)[0].iloc[[0, *range(40)]].assign(tags=[[1], [2], *[[3, 4]] * 39])
    WRITERS[suffix](frame, source := tmp_path / f"t.{suffix}")
    decide_on(source, {0: "remove"})
    WRITERS[suffix](frame[::-1], source)
    assert outcome(source) == ({40: "remove"}, [])


def test_keys_are_the_same_whether_few_rows_texts_are_fingerprinted_or_all(tmp_path, monkeypatch):
    frame = blobs(300, width=2)[0].round(0)
    frame = frame.assign(
        seen=pd.date_range("2024-01-01", periods=300, freq="7h"), note=[f"n{i}" for i in range(300)]
    )
    frame.iloc[200] = frame.iloc[10]
    given = given_to(saved(frame, tmp_path / "t.csv"))
    rows, basis = [200, 3, 10, 77], given.reviewed.origin.basis
    keys = row_index.RowIndex(given.table, basis).keys(rows)
    assert [(key.copy, key.copies) for key in keys] == [(2, 2), (1, 1), (1, 2), (1, 1)]
    monkeypatch.setattr(row_index, "_FEW_ROWS", 0)
    assert row_index.RowIndex(given.table, basis).keys(rows) == keys
