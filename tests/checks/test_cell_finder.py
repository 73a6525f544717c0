"""Each kind of wrong cell, planted in a generated table; the look-alikes that are right; and real tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from outsift import audit
from outsift.checks.cells import CELL_COLUMNS, find_cells
from outsift.config.table import ColumnOptions
from outsift.data.columns.roles import infer_dataset
from outsift.data.sources import load_table
from outsift.data.sources.frames import table_from_frame

N = 600
ROWS = np.arange(7, N, 100)
MANY = np.arange(3, N, 12)


def cells_of(source, **options):
    options = ColumnOptions(**options, no_target="target" not in options)
    table = (
        table_from_frame(source)
        if isinstance(source, pd.DataFrame)
        else load_table(str(source), columns=options)
    )
    return find_cells(table, infer_dataset(table.frame, options))


def places(cells):
    return set(zip(cells.row, cells.column, strict=True))


def people(seed=0):
    rng = np.random.default_rng(seed)
    height, town = rng.normal(170, 9, N).round(), rng.permutation(N) % 40
    towns = np.array(["".join(rng.choice(list("abcdefghiklmnop"), 7)) for _ in range(20)])
    return pd.DataFrame(
        {
            "id": [f"C-{number:05}" for number in rng.permutation(N)],
            "height": height,
            "span": (height + rng.normal(0, 1, N)).round(1),
            "weight": rng.normal(70, 8, N).round(1),
            "age": rng.integers(18, 80, N),
            "income": rng.lognormal(10, 0.5, N).round(),
            "answer": rng.integers(1, 6, N),
            "day": (pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, N), "D")).astype("str"),
            "zip": rng.integers(10_000, 99_999, 40)[town],
            "town": towns[town // 2],
            "state": rng.choice(["California", "Texas", "Curaçao"], N),
            "mail": [f"user{number}@firm.org" for number in range(N)],
        }
    )


def next_town(towns):
    names = sorted(set(people().town))
    return towns.map(dict(zip(names, np.roll(names, 1), strict=True)))


RESTORED = object()  # the suggestion is the cell as it was


@pytest.mark.parametrize(
    ("column", "rows", "spoil", "kind", "suggested"),
    [
        ("weight", [5], lambda _: 3000, "wild", None),
        ("weight", [5], lambda _: np.inf, "wild", None),
        ("weight", MANY, lambda _: 0, "gap_code", ""),
        ("weight", MANY, lambda _: 7777, "gap_code", ""),
        ("age", MANY, lambda _: 0, "gap_code", ""),
        ("income", MANY, lambda _: -1, "gap_code", ""),
        ("answer", MANY, lambda own: 98 + own % 2, "gap_code", ""),
        ("day", MANY, lambda _: "9999-12-31", "gap_code", ""),
        ("weight", [5], lambda own: own * 10, "unit", RESTORED),
        ("height", MANY, lambda own: (own / 2.54).round(1), "unit", RESTORED),
        ("income", MANY, lambda own: own * 1000, "unit", RESTORED),
        ("age", ROWS, lambda own: -own, "unit", RESTORED),
        ("state", ROWS, lambda own: own.str[1] + own.str[0] + own.str[2:], "misspelling", RESTORED),
        (
            "state",
            ROWS,
            lambda own: own.str.replace(r"([aeo])", r"\1\1", regex=True),
            "misspelling",
            RESTORED,
        ),
        ("state", ROWS, lambda own: own.str.upper(), "misspelling", RESTORED),
        ("town", ROWS, next_town, "dependency", RESTORED),
        ("id", ROWS, lambda own: own.str.replace("-", "_"), "format", RESTORED),
        ("id", ROWS, lambda own: own.str[:-1], "format", None),
        ("mail", ROWS, lambda own: own.str.replace("@", " at "), "format", None),
        ("day", ROWS, lambda own: own.str.replace("-", "/"), "format", RESTORED),
        ("weight", ROWS, lambda _: "heavy", "format", None),
        ("weight", MANY, lambda own: own.astype("str") + " kg", "format", RESTORED),
    ],
)
def test_planted_cells_and_no_others_are_listed_as_the_file_has_them(
    tmp_path, column, rows, spoil, kind, suggested
):
    clean = people()
    dirty = clean.astype({column: object})
    dirty.loc[rows, column] = spoil(clean.loc[rows, column])
    dirty.to_csv(path := tmp_path / "t.csv", index=False)
    cells = cells_of(path).sort_values("row")
    assert places(cells) == {(row, column) for row in rows}
    assert set(cells.kind) == {kind}
    assert cells.value.tolist() == pd.read_csv(path, dtype="str").loc[rows, column].tolist()
    assert cells.reason.str.startswith(f"{column} is ").all()
    if suggested is RESTORED:
        assert cells.suggested.astype(clean[column].dtype).tolist() == clean.loc[rows, column].tolist()
    else:
        assert cells.suggested.isna().all() if suggested is None else (cells.suggested == suggested).all()


def test_an_audit_lists_the_cell_with_its_id_and_flags_its_row():
    frame = pd.DataFrame(
        {"key": [f"k{i}" for i in range(101)], "x": np.linspace(20, 40, 101), "y": np.arange(101) // 50 > 0}
    )
    frame.loc[20, "x"] = 5000
    result = audit(frame, "y", id="key", evaluate=False)
    (cell,) = result.cells.itertuples()
    assert (cell.row, cell.id, cell.column, cell.value) == (20, "k20", "x", "5000.0")
    assert cell.reason == "x is 5000; its usual range is 20 to 40."
    assert result.rows.flagged[20]


def test_ten_deviations_are_wild_in_a_short_normal_column_but_not_in_a_heavy_tail():
    shares = np.random.default_rng(0).permutation(np.linspace(0.005, 0.995, 100))
    frame = pd.DataFrame({"normal": stats.norm.ppf(shares), "heavy": stats.t.ppf(np.roll(shares, 1), 2)})
    frame.loc[0, "normal"], frame.loc[1, "heavy"] = 10, 35
    assert places(cells_of(frame)) == {(0, "normal")}


def test_a_value_that_its_row_belies_is_blamed_and_not_the_columns_that_it_predicts():
    frame = people()
    frame["reach"] = (frame.height * 1.3 + np.random.default_rng(1).normal(0, 1, N)).round(1)
    row = int(frame.height.sub(160).abs().idxmin())
    frame.loc[row, "span"] = 185
    (cell,) = cells_of(frame).itertuples()
    assert (cell.row, cell.column, cell.kind) == (row, "span", "wild_in_row")
    assert "height near 160" in cell.reason and abs(float(cell.suggested) - 160) < 2


def test_a_value_that_its_category_belies():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"animal": np.tile(["hare", "dog", "calf"], N // 3), "mass": rng.normal(np.tile([5, 25, 60], N // 3))}
    )
    frame.loc[0, "mass"] = 60
    (cell,) = cells_of(frame).itertuples()
    assert (cell.row, cell.column) == (0, "mass") and "animal 'hare'" in cell.reason


@pytest.mark.parametrize("options", [{}, {"target": "weight", "task": "numbers"}])
def test_swapped_cells_lend_each_other_their_text_but_the_target_is_not_listed(options):
    frame = people()
    frame.loc[9, ["height", "span", "weight"]] = 66, 171, 171
    cells = cells_of(frame, **options)
    expected = {"height": "171.0"} | ({} if options else {"weight": "66.0"})
    assert dict(zip(cells.column, cells.suggested, strict=True)) == expected
    assert set(cells.row) == {9} and set(cells.kind) == {"swap"}


def test_of_a_numeric_target_only_a_word_is_listed():
    frame = people().astype({"income": "str"})
    frame.loc[[3, 4], "income"] = "12o00", "-999"
    assert places(cells_of(frame, target="income", task="numbers")) == {(3, "income")}


def test_a_third_column_tells_which_side_of_a_dependency_is_wrong():
    frame = people()[["zip", "town", "age"]].assign(
        shop=lambda own: "shop " + own.zip.rank(method="dense").astype("str")
    )
    right = frame.zip[0]
    frame.loc[0, "zip"] = frame.zip[frame.town != frame.town[0]].iloc[0]
    (cell,) = cells_of(frame).itertuples()
    assert (cell.row, cell.column, cell.suggested) == (0, "zip", str(right))
    assert f"14 of the 15 rows with shop {frame.shop[0]!r} have {right}." in cell.reason


@pytest.mark.parametrize("uneven", [True, False])
def test_reports_are_outvoted_only_where_some_sources_are_worse(uneven):
    rng = np.random.default_rng(0)
    thing, source = np.divmod(np.arange(N), 12)
    wrong = rng.random((N, 2)) < (np.where(source < 4, 0.8, 0) if uneven else np.full(N, 0.27))[:, None]
    values = np.where(wrong, rng.integers(500, 1000, (N, 2)), rng.integers(0, 500, (N // 12, 2))[thing])
    cells = cells_of(pd.DataFrame(values, columns=["a", "b"]).assign(thing=thing, source=source))
    assert places(cells) == {(row, "ab"[j]) for row, j in np.argwhere(wrong & uneven)}


def test_garbled_text_is_decoded_in_a_column_that_is_ignored():
    frame = people().assign(note=[f"a letter from José, number {i}" for i in range(N)])
    frame.loc[3, "note"] = frame.note[3].encode().decode("cp1252")
    (cell,) = cells_of(frame, ignore=["note"]).itertuples()
    assert (cell.row, cell.suggested) == (3, "a letter from José, number 3")


def test_a_suggested_number_has_the_decimal_mark_of_the_file(tmp_path):
    frame = people()
    frame.loc[5, "weight"] = 715
    frame.to_csv(path := tmp_path / "t.csv", index=False, sep=";", decimal=",")
    assert cells_of(path)[["value", "suggested"]].to_numpy().tolist() == [["715,0", "71,5"]]


LOOK_ALIKES = {
    "a price of 99": lambda rng: rng.choice([9, 19, 29, 99], N, p=[0.4, 0.3, 0.2, 0.1]),
    "mostly zeros": lambda rng: rng.normal(70, 8, N) * (rng.random(N) < 0.3),
    "rare counts": lambda rng: rng.poisson(0.1, N),
    "from minus one": lambda rng: rng.integers(-1, 100, N),
    "a sensor's limit": lambda rng: np.where(rng.random(N) < 0.15, 5, rng.lognormal(0, 0.5, N).clip(max=4.9)),
    "refunds": lambda rng: rng.lognormal(3, 1, N) * np.where(rng.random(N) < 0.02, -0.1, 1),
    "near names": lambda rng: rng.choice(
        ["Employed", "Unemployed", "GasA", "GasW", "Size 10", "Size 11"], N, p=[0.32, 0.01] * 2 + [0.33, 0.01]
    ),
    "sizes": lambda rng: rng.choice(["Small", "XL", "XXXL", "XXXXL"], N, p=[0.5, 0.48, 0.01, 0.01]),
    "a word for a gap": lambda rng: np.where(
        rng.random(N) < 0.2, "pending", rng.normal(size=N).round(2).astype(str)
    ),
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_is_not_listed(name):
    cells = cells_of(people().assign(x=LOOK_ALIKES[name](np.random.default_rng(0))))
    assert cells.empty and list(cells) == CELL_COLUMNS


@pytest.mark.parametrize("witness", ["label", "state", "age"])
def test_far_values_that_another_column_bears_out_are_another_kind_of_row(witness):
    frame = people().assign(label=np.tile(["a", "b"], N // 2))
    frame.loc[ROWS, "weight"] *= 10
    assert len(cells_of(frame, target="label")) == len(ROWS)
    frame.loc[ROWS, witness] = 18 if witness == "age" else "zoo"
    assert cells_of(frame, target="label").empty


def test_zeros_that_fill_a_level_between_them_are_no_codes():
    frame = people().assign(remark=np.where(np.arange(N) < 90, "absent", "present"))
    for first, column in enumerate(["weight", "age", "height"]):
        frame.loc[np.arange(first, 90, 3), column] = 0
    assert cells_of(frame).empty
    assert len(cells_of(frame.assign(remark=np.where(np.arange(N) < 250, "north", "south")))) == 90


def test_a_declared_category_without_a_value_excuses_nothing():
    frame = people().assign(unused=pd.Categorical([None] * N, ["a"]))
    frame.loc[MANY, "weight"] = 0
    assert places(cells_of(frame)) == {(row, "weight") for row in MANY}


def test_wrong_cells_in_one_of_two_classes_are_no_cluster():
    frame = people().assign(x=np.random.default_rng(0).normal(np.arange(N) // 300 * 8))
    frame.loc[:39, "weight"] *= 10
    assert set(cells_of(frame).row) == set(range(40))


def test_clean_tables_of_many_shapes_have_few_rows_flagged():
    rng, n = np.random.default_rng(0), 2000
    hidden, cluster = rng.normal(size=(n, 1)), rng.choice(4, n, p=[0.6, 0.25, 0.14, 0.01])
    blocks = [
        hidden + rng.normal(size=(n, 8)) / 4,
        np.exp(hidden + rng.normal(size=(n, 8))),
        rng.standard_t(2, (n, 8)),
        rng.poisson(np.exp(hidden), (n, 8)),
        rng.uniform(0, 60, (4, 8))[cluster] + rng.normal(size=(n, 8)),
        np.char.add("kind ", np.where(rng.random((n, 8)) < 0.9, cluster[:, None], 4).astype(str)),
    ]
    frame = pd.concat(map(pd.DataFrame, blocks), axis=1, ignore_index=True)
    assert cells_of(frame).row.nunique() < 0.0025 * n


POOLS = st.one_of(
    st.lists(st.floats(), min_size=1, max_size=30),
    st.lists(st.integers(-(2**62), 2**62) | st.none(), min_size=1, max_size=30),
    st.lists(st.text("aA1-. @é\ufffd\n", max_size=6) | st.none(), min_size=1, max_size=40),
    st.lists(st.datetimes() | st.none(), min_size=1, max_size=30),
    st.lists(
        st.timedeltas(pd.Timedelta(days=-9).to_pytimedelta(), pd.Timedelta(days=9999).to_pytimedelta()),
        min_size=1,
        max_size=30,
    ),
)


@settings(max_examples=25)
@given(st.lists(POOLS, min_size=1, max_size=4), st.integers(2, 300), st.booleans())
def test_any_table_gives_its_own_cells_once_each_and_best_first(pools, n, uneven):
    rng = np.random.default_rng(n)
    draws = ((rng.zipf(1.5, n) if uneven else rng.integers(0, 99, n)) % len(pool) for pool in pools)
    columns = {f"c{j}": pd.Series(pools[j]).array[own] for j, own in enumerate(draws)}
    frame = pd.DataFrame(columns).assign(x=rng.normal(size=n))
    cells, texts = cells_of(frame), table_from_frame(frame).original.cells(np.arange(n))
    assert len(places(cells)) == len(cells)
    assert cells.score.between(0.5, 1).all() and cells.score.is_monotonic_decreasing
    assert all(
        texts.loc[cell.row, cell.column] == cell.value != cell.suggested for cell in cells.itertuples()
    )


def test_the_hospital_table(shared):
    paths = [shared / f"data/cells/hospital_{twin}.csv" for twin in ("dirty", "clean")]
    dirty, clean = (pd.read_csv(path, dtype="str") for path in paths)
    wrong = {(row, dirty.columns[j]) for row, j in np.argwhere(dirty != clean)}
    cells = cells_of(paths[0])
    assert 2 * len(wrong & places(cells)) / (len(wrong) + len(cells)) >= 0.9
    assert sum(
        cell.suggested == clean.loc[cell.row, cell.column] for cell in cells.itertuples()
    ) >= 0.9 * len(wrong)
    assert len(cells_of(paths[1])) < 0.005 * clean.size


def test_the_known_faults_of_diamonds_davis_and_the_typed_heights(shared):
    sizes = pd.read_csv(path := shared / "data/regression/diamonds.csv.gz")[["x", "y", "z"]]
    assert {(row, "xyz"[j]) for row, j in np.argwhere(sizes == 0)} <= places(cells_of(path, target="price"))
    assert places(cells_of(shared / "data/regression/davis.csv")) == {(11, "height"), (11, "weight")}
    typed = pd.read_csv(path := shared / "data/cells/reported_heights.csv").height
    wrong = set(np.flatnonzero(~pd.to_numeric(typed, errors="coerce").between(50, 84)))
    found = set(cells_of(path, target="sex").row)
    assert found <= wrong and len(found) >= 0.8 * len(wrong)
