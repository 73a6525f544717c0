"""Notes on a batch as a whole, and rows that a test table shares with its training table. Needs --data-dir."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import print_table, run_parts, seconds
from outsift.checks.drift import Drift, Side, find_drift
from outsift.checks.shared_rows import find_shared_rows
from outsift.config.table import ColumnOptions
from outsift.data.columns.roles import infer_dataset
from outsift.data.columns.spec import ColumnSpec
from outsift.data.sources import load_table

# Each table's target; "" is its last column. The rules were written and tuned on the first set alone.
TUNED = {
    "adult": "", "credit-g": "", "sick": "", "car": "", "kc1": "", "eucalyptus": "", "wdbc": "", "mushroom": "",
    "titanic": "outcome", "taxi": "outcome", "wa_churn": "outcome", "diamonds": "price",
}  # fmt: skip
KEPT_ASIDE = {
    "bank-marketing": "", "churn": "", "nursery": "", "cmc": "", "cylinder-bands": "", "phoneme": "",
    "kr-vs-kp": "", "electricity": "", "attrition": "outcome", "hmda": "outcome", "credit_data": "outcome",
    "wage": "wage",
}  # fmt: skip
SETS = {"Tuned on": TUNED, "Kept aside": KEPT_ASIDE}
SIZES = (50, 150, 500)
SPLITS = 15
PLANTED = 200


@dataclass(frozen=True)
class Case:
    """A real table, whose columns have their roles."""

    frame: pd.DataFrame
    features: pd.DataFrame
    spec: ColumnSpec
    target: str
    is_numeric: bool

    @classmethod
    def load(cls, name: str, target: str, data_dir: Path | None) -> "Case":
        if data_dir is None:
            raise SystemExit("This benchmark needs --data-dir.")
        frame = load_table(str(min(data_dir.rglob(f"{name}.*")))).frame
        target = target or frame.columns[-1]
        dataset = infer_dataset(frame.drop(columns=target), ColumnOptions(no_target=True))
        return cls(frame, dataset.features, dataset.spec, target, frame[target].nunique() > 100)

    def split(self, n: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The rest and `n` rows at random, each in the table's order."""
        order = rng.permutation(len(self.frame))
        return np.sort(order[n:]), np.sort(order[:n])

    def side(self, rows: np.ndarray) -> Side:
        return self._side(self.frame.iloc[rows], self.features.iloc[rows])

    def changed(self, frame: pd.DataFrame) -> Side:
        return self._side(frame, self.spec.encode(frame.reindex(columns=self.frame.columns)))

    def _side(self, frame: pd.DataFrame, features: pd.DataFrame) -> Side:
        return Side(frame, features, frame[self.target].astype(float if self.is_numeric else "str"))


def print_false_notes(data_dir: Path | None) -> None:
    lines = []
    for title, tables in SETS.items():
        quiet, rng = defaultdict(list), np.random.default_rng(0)
        for name, target in tables.items():
            case = Case.load(name, target, data_dir)
            half = len(case.frame) // 2
            for size in (*SIZES, "half"):
                for _ in range(SPLITS):
                    sides = map(case.side, case.split(half if size == "half" else min(size, half), rng))
                    quiet[size].append(not find_drift(*sides))
        lines.append([title, *(f"{np.mean(own):.1%} of {len(own)}" for own in quiet.values())])
    print_table("Random splits without a note", ["Tables", *map(str, SIZES), "Half the table"], lines)


def _changes(case: Case, batch: pd.DataFrame, rng: np.random.Generator) -> Iterator[tuple]:
    """Each change's name, its column, the changed batch, and the kinds of note that name it rightly."""
    features = case.features
    column = rng.choice(features.columns[features.notna().mean() > 0.5])
    yield "Column gone", column, batch.drop(columns=column), {"column_gone"}
    yield "Column empty", column, batch.assign(**{column: np.nan}), {"column_empty"}
    numbers = [name for name, own in features.items() if own.dtype.kind in "if" and own.nunique() > 10]
    numbers = [
        name for name in numbers if batch[name].dtype.kind in "if" and batch[name].notna().mean() > 0.5
    ]
    for column in rng.permutation(numbers)[:1]:
        own = batch[column]
        yield "Words for numbers", column, batch.assign(**{column: "high"}), {"type"}
        for factor in (100, 0.001, 2.54):
            yield f"× {factor}", column, batch.assign(**{column: own * factor}), {"unit"}
        for size in (0.5, 1):
            shifted = batch.assign(**{column: own + size * features[column].std()})
            yield f"+ {size} deviation", column, shifted, {"shift"}
    for column in rng.permutation(features.select_dtypes("category").columns)[:1]:
        own = batch[column].astype("str")
        renamed = batch.assign(**{column: own.replace(own.mode()[0], "another")})
        yield "Commonest level renamed", column, renamed, {"renamed_levels"}
        added = batch.assign(**{column: own.mask(rng.random(len(own)) < 0.1, "another")})
        yield "New level in 10 %", column, added, {"new_levels"}
    if case.is_numeric:
        shifted = batch[case.target] + 0.5 * case.frame[case.target].std()
        yield "Target + 0.5 deviation", case.target, batch.assign(**{case.target: shifted}), {"target_shift"}
    else:
        own = batch[case.target]
        skewed = own.mask(rng.random(len(own)) < 0.3, case.frame[case.target].value_counts().index[-1])
        yield "30 % to the rarest class", case.target, batch.assign(**{case.target: skewed}), {"class_shares"}


def _is_right(drift: Drift, change: str, kinds: set[str]) -> bool:
    return drift.kind in kinds and (drift.kind != "unit" or abs(drift.size / float(change[2:]) - 1) < 0.01)


def print_changes(data_dir: Path | None) -> None:
    for title, tables in SETS.items():
        tried, named, right, rng = Counter(), Counter(), Counter(), np.random.default_rng(1)
        for name, target in tables.items():
            case = Case.load(name, target, data_dir)
            for size in SIZES * 2:
                rest, rows = case.split(min(size, len(case.frame) // 2), rng)
                reference = case.side(rest[np.sort(rng.permutation(len(rest))[:5000])])
                for change, column, batch, kinds in _changes(case, case.frame.iloc[rows], rng):
                    own = [
                        each for each in find_drift(reference, case.changed(batch)) if each.column == column
                    ]
                    tried[change, size] += 1
                    named[change, size] += bool(own)
                    right[change, size] += any(_is_right(each, change, kinds) for each in own)
        lines = [
            [change, *(f"{named[change, n]} ({right[change, n]}) of {tried[change, n]}" for n in SIZES)]
            for change in dict.fromkeys(change for change, _ in tried)
        ]
        print_table(f"{title}: named by its column (and as what it is)", ["Change", *map(str, SIZES)], lines)


def _planted(rows: pd.DataFrame, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    floats = rows.select_dtypes("float")
    noise = 0.01 * floats.std().to_numpy() * rng.normal(size=floats.shape)
    return {
        "Copied": rows,
        "Two decimals": rows.assign(**floats.round(2)),
        "One decimal": rows.assign(**floats.round(1)),
        "Noise of 1 %": rows.assign(**(floats + noise)),
    }


def print_shared_rows(data_dir: Path | None) -> None:
    for title, tables in SETS.items():
        lines, rng = [], np.random.default_rng(2)
        for name, target in tables.items():
            case = Case.load(name, target, data_dir)
            train, test = (
                case.features.iloc[rows] for rows in case.split(min(len(case.frame) // 4, 2000), rng)
            )
            honest = find_shared_rows(train, test).drop_duplicates("test_row")
            line = [name, f"{len(test):,}", honest.exact.sum(), (~honest.exact).sum()]
            chosen = rng.choice(len(train), PLANTED, replace=False)
            planted = _planted(train.iloc[chosen], rng)
            for rows in planted.values():
                listed = find_shared_rows(train, pd.concat([rows, test])).test_row.unique()
                line.append(f"{(listed < PLANTED).sum()} + {(listed >= PLANTED).sum()}")
            lines.append(line)
        header = ["Table", "Test rows", "Honest: equal", "Honest: near", *planted]
        print_table(f"{title}: of {PLANTED} planted rows + others listed", header, lines)


def print_speed(data_dir: Path | None) -> None:
    lines, rng = [], np.random.default_rng(3)
    for n_reference, n_batch in ((5000, 500), (500_000, 100_000)):
        frames = [pd.DataFrame(rng.normal(size=(n, 20))).add_prefix("x") for n in (n_reference, n_batch)]
        drift = seconds(lambda frames=frames: find_drift(*(Side(own, own) for own in frames)))
        shared = seconds(lambda frames=frames: find_shared_rows(*frames))
        lines.append([f"{n_reference:,} and {n_batch:,}", f"{drift:.2f}", f"{shared:.2f}"])
    print_table("Seconds, with 20 columns", ["Rows", "Notes", "Shared rows"], lines)


if __name__ == "__main__":
    run_parts(__doc__, print_false_notes, print_changes, print_shared_rows, print_speed)
