"""What the default settings remove and flag: on true outcomes, on planted noise and on real errors.

The tables of outcomes and of real errors are not on OpenML, so those parts need --data-dir.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import print_table, run_parts, source
from benchmarks.label_errors_cases import DEVELOPMENT, HELD_OUT, NOISES, SEEDS, Case, crowd_cases, planted
from benchmarks.label_errors_peers import cleanlab
from outsift import OutlierRemover, audit, evaluate_cleaning, find_outliers
from outsift.data.sources import load_table

# From the R packages AER, carData, ISLR, modeldata, openintro, Stat2Data and survival. Their label is `outcome`.
R_OUTCOMES = (
    "arrests", "attrition", "credit_data", "default", "email", "hmda", "nwtco", "oj", "swisslabor", "taxi",
    "titanic", "wa_churn",
)  # fmt: skip
OPENML_OUTCOMES = ("blood-transfusion-service-center", "kc1", "churn", "credit-g", "diabetes")
BATCH = 60


def frame_of(case: Case) -> pd.DataFrame:
    columns = {
        name: cells if levels is None else pd.Categorical(cells)
        for name, levels, cells in zip(
            case.X.schema.names, case.X.schema.levels, case.X.values.T, strict=True
        )
    }
    return pd.DataFrame(columns).assign(label=case.labels)


def flags_of(case: Case) -> np.ndarray:
    frame = frame_of(case)
    return find_outliers(frame, "label", use=list(frame)[:-1], seed=case.seed)["flagged"].to_numpy()


def outcome_rows(data_dir: Path | None) -> Iterator[list[object]]:
    for name in (*(R_OUTCOMES if data_dir else ()), *OPENML_OUTCOMES):
        frame = load_table(source(name, data_dir)).frame
        target = "outcome" if "outcome" in frame else frame.columns[-1]
        runs = [audit(frame, target, evaluate=False, seed=seed) for seed in range(5)]
        rows = runs[0].outcome.reference.rows
        peer = cleanlab(Case(name, "", 0, rows.X, rows.labels, rows.labels)).flagged.sum()
        figures = [
            [getattr(run.summary, key) for run in runs] for key in ("n_removed", "n_held", "n_flagged")
        ]
        alarming = max(run.summary.n_alarming for run in runs) / len(frame)
        yield [name, len(frame), *map(max, figures), peer, f"{alarming:.1%}"]


def print_outcomes(data_dir: Path | None) -> None:
    header = [
        "table",
        "rows",
        "removed",
        "would go if judged",
        "flagged",
        "cleanlab flags",
        "counted by fail_above",
    ]
    print_table("True outcomes: the most at five seeds", header, outcome_rows(data_dir))


def print_planted(data_dir: Path | None) -> None:
    records = []
    for name, noise, seed in np.ndindex(len(HELD_OUT + DEVELOPMENT), len(NOISES), len(SEEDS)):
        name, (noise, rate) = (HELD_OUT + DEVELOPMENT)[name], list(NOISES.items())[noise]
        case = planted(name, data_dir, noise, rate, SEEDS[seed])
        for labels in ("auto", "judged"):
            removed = OutlierRemover(labels=labels, random_state=case.seed).fit(case.X, case.labels).removed_
            kind = "uniform and pair" if noise in ("uniform", "pair") else noise
            counts = removed.sum(), (removed & case.wrong).sum(), case.wrong.sum()
            records += [
                (kind, tables, labels, *counts) for tables in ["all"] + ["held out"] * (name in HELD_OUT)
            ]
    sums = pd.DataFrame(records).groupby([0, 1, 2]).sum()
    rows = (
        [*key, f"{hits / max(n, 1):.1%}", f"{hits / errors:.1%}"]
        for key, (n, hits, errors) in sums.iterrows()
    )
    print_table(
        "Planted noise",
        ["noise", "tables", "labels", "removed rows that are planted", "errors removed"],
        rows,
    )


def print_lists(data_dir: Path | None) -> None:
    def f1(flagged: np.ndarray, case: Case) -> float:
        return 2 * (flagged & case.wrong).sum() / (flagged.sum() + case.wrong.sum())

    crowd = {
        case.dataset: (f1(flags_of(case), case), f1(cleanlab(case).flagged, case))
        for case in crowd_cases(data_dir)
    }
    rows = [*crowd.items(), ("mean", np.mean(list(crowd.values()), axis=0))] if crowd else []
    header = ["table", "outsift", "cleanlab"]
    print_table("Crowd labels: F1 of the flags", header, ([name, *np.round(own, 3)] for name, own in rows))
    cases = [planted(name, data_dir, "uniform", 0, 0) for name in HELD_OUT + DEVELOPMENT]
    counts = np.array([(flags_of(case).sum(), cleanlab(case).flagged.sum()) for case in cases])
    rows = [[case.dataset, *own] for case, own in zip(cases, counts, strict=True)]
    print_table("Untouched tables: rows flagged", header, [*rows, ["all", *counts.sum(axis=0)]])


def print_grades(data_dir: Path | None) -> None:
    for path in sorted(data_dir.rglob("student_grades.csv"))[:1] if data_dir else ():
        frame = pd.read_csv(path).drop(columns="id")
        wrong, rows = frame.pop("true_label") != frame["noisy_label"], []
        for size in (BATCH, 150, len(frame)):
            parts = (frame[start : start + size] for start in range(0, len(frame) - size + 1, size))
            removed = pd.concat(find_outliers(part, "noisy_label") for part in parts)["removed"]
            rows.append(
                [size, removed.sum(), wrong[removed.index[removed]].sum(), wrong[removed.index].sum()]
            )
        print_table("Student grades", ["batch", "removed", "of those, wrong", "errors"], rows)


def print_copies(data_dir: Path | None) -> None:
    rows = []
    for name in ("wdbc", "vehicle", "car", "breast-w", "diabetes", "segment"):
        frame = frame_of(planted(name, data_dir, "uniform", 0.2, 0))
        tables = (pd.concat([frame, frame.sample(frac=share, random_state=0)]) for share in (0, 0.3, 0.6, 1))
        found = (evaluate_cleaning(table, "label") for table in tables)
        rows.append([name, *(f"{own.verdict} {100 * own.gain().gain:+.2f}" for own in found)])
    print_table(
        "20 % noise: the verdict with copies of rows", ["table", "none", "30 %", "60 %", "100 %"], rows
    )


if __name__ == "__main__":
    run_parts(__doc__, print_outcomes, print_planted, print_lists, print_grades, print_copies)
