"""The review loop for numbers and without a target, with the truth as the reviewer. All parts need `--data-dir`."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import outsift
from benchmarks.common import print_table, run_parts
from benchmarks.no_label import anomaly_sets
from benchmarks.without_classes import SLIPS, planted, tables
from outsift.loop.outlook import BATCH

ROWS = 1500
ANSWERS = 100
ESTIMATE_AFTER = 60


class Case(NamedTuple):
    kind: str
    frame: pd.DataFrame
    wrong: np.ndarray
    settings: dict[str, str]


def number_cases(data_dir: Path) -> Iterator[Case]:
    settings = {"target": "y", "task": "numbers"}
    for X, y in tables(data_dir, ROWS):
        for kind, given in (
            ("Another row's number", planted(y, ())),
            ("Slips of scale", planted(y, SLIPS)),
            ("No wrong number", y),
        ):
            yield Case(kind, X.assign(y=given), given != y, settings)
    for path in sorted(data_dir.rglob("airquality_*.csv")):
        for seed in range(2):
            frame = pd.read_csv(path).sample(frac=1, random_state=seed, ignore_index=True)[:ROWS]
            given = frame.drop(columns=["true_label", "true_error"]).rename(columns={"given_label": "y"})
            yield Case("Air quality sensors", given, frame["true_error"].to_numpy(bool), settings)


def row_cases(data_dir: Path) -> Iterator[Case]:
    for _, X, y in anomaly_sets(data_dir, 0):
        yield Case("Anomalies", pd.DataFrame(X[:ROWS]).add_prefix("x"), y[:ROWS] > 0, {})


def reviewed(case: Case) -> dict[str, object]:
    result = outsift.audit(case.frame, evaluate=False, **case.settings)
    by_score = case.wrong[np.argsort(-result.rows["score"].to_numpy(), kind="stable")[:ANSWERS]].sum()
    review, read, line = result.review(), list[int](), {"kind": case.kind, "by_score": by_score}
    while len(read) < min(ANSWERS, len(case.frame)):
        read += (rows := review.next(BATCH))
        review.decide_each({row: ("remove" if case.wrong[row] else "keep", None) for row in rows})
        if len(read) == ESTIMATE_AFTER:
            said, left = review.remaining(), case.wrong.sum() - case.wrong[read].sum()
            line |= {
                "covers": said.low <= left <= said.high,
                "left": left,
                "estimate": said.estimate,
                "width": said.high - said.low,
            }
    return line | {"found": case.wrong[read].sum()}


def report(title: str, cases: Iterator[Case]) -> None:
    header = ["Errors", "Runs", f"Found in {ANSWERS} rows, by score", "In the review", "Interval covers"]
    print_table(
        title,
        [*header, "Median left", "Median estimate", "Median width"],
        (
            [kind, len(own), *(f"{own[name].mean():.0f}" for name in ("by_score", "found")), f"{own.covers.mean():.0%}",
             *(f"{own[name].median():.0f}" for name in ("left", "estimate", "width"))]
            for kind, own in pd.DataFrame(map(reviewed, cases)).groupby("kind", sort=False)
        ),
    )  # fmt: skip


def print_numbers(data_dir: Path) -> None:
    report("A numeric target", number_cases(data_dir))


def print_rows(data_dir: Path) -> None:
    report("No target", row_cases(data_dir))


if __name__ == "__main__":
    run_parts(__doc__, print_numbers, print_rows)
