"""The review loop, with the true labels as the reviewer: rows read in vain, the interval, and the wait for a row."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

import outsift
from benchmarks.common import parser, print_table
from benchmarks.label_errors_cases import CROWD, HELD_OUT, NOISES, Case, planted
from outsift.loop.outlook import BATCH, Remaining
from outsift.loop.review import Review

FOUND = 0.8
ANSWERS = 60
GRADES = "student_grades"


class Run(NamedTuple):
    kind: str
    unaided: int  # right rows before `FOUND` of the wrong ones, in the order of the detector's score
    in_vain: int  # the same, in the review's order
    covers: bool
    half_width: float  # as a share of the wrong labels that remain


def real(name: str, data_dir: Path) -> tuple[pd.DataFrame, np.ndarray]:
    frame = pd.read_csv(next(data_dir.rglob(f"{name}.csv"))).drop(columns="id")
    return frame.rename(columns={"noisy_label": "label"}).drop(columns="true_label"), frame[
        "true_label"
    ].to_numpy()


def as_frame(case: Case) -> tuple[pd.DataFrame, np.ndarray]:
    frame = pd.DataFrame(case.X.values).add_prefix("x")
    nominal = dict.fromkeys(frame.columns[case.X.schema.n_levels > 0], "category")
    return frame.astype(nominal).assign(label=case.labels), case.truth


def answer(review: Review, rows: list[int], truth: np.ndarray) -> None:
    """Relabelling a row with its own label keeps it."""
    known = set(map(str, review.classes))
    review.decide_each(
        {row: ("relabel", truth[row]) if str(truth[row]) in known else ("remove", None) for row in rows}
    )


def right_rows_before(wrong_in_order: np.ndarray, n_wrong: int) -> int:
    return int((~wrong_in_order[: np.argmax(wrong_in_order.cumsum() >= FOUND * n_wrong)]).sum())


def run(kind: str, frame: pd.DataFrame, truth: np.ndarray, seed: int) -> Run:
    result = outsift.audit(frame, "label", evaluate=False, seed=seed)
    wrong = frame["label"].to_numpy() != truth
    unaided = right_rows_before(
        wrong[np.argsort(-result.rows["score"].to_numpy(), kind="stable")], wrong.sum()
    )
    review, read, said, left = result.review(), list[int](), Remaining(0, 0, 0, 0), 0
    while len(read) < ANSWERS or wrong[read].sum() < FOUND * wrong.sum():
        answer(review, rows := review.next(BATCH), truth)
        read += rows
        if len(read) == ANSWERS:
            said, left = review.remaining(), int(wrong.sum() - wrong[read].sum())
    half_width = (said.high - said.low) / 2 / left if left else np.nan
    return Run(
        kind, unaided, right_rows_before(wrong[read], wrong.sum()), said.low <= left <= said.high, half_width
    )


def real_runs(data_dir: Path, seeds: int) -> Iterator[Run]:
    for name in (*CROWD, GRADES):
        yield from (run(name, *real(name, data_dir), seed) for seed in range(seeds))


def planted_runs(data_dir: Path | None, seeds: int) -> Iterator[Run]:
    for seed in range(seeds):
        for name in HELD_OUT:
            for noise, rate in NOISES.items():
                case = planted(name, data_dir, noise, rate, seed)
                yield run(noise, *as_frame(case), seed)
            yield run("untouched", *as_frame(replace(case, labels=case.truth)), seed)


def report(title: str, runs: Iterator[Run]) -> None:
    kinds = pd.DataFrame(runs).groupby("kind", sort=False)
    print_table(
        title,
        ["Errors", "Runs", "Right rows read, by score", "In the review", "Interval covers", "Median half-width"],
        (
            [kind, len(own), f"{own.unaided.mean():.0f}", f"{own.in_vain.mean():.0f}", f"{own.covers.mean():.0%}",
             f"{own.half_width.median():.0%}" if own.half_width.notna().any() else ""]
            for kind, own in kinds
        ),
    )  # fmt: skip


def waits(n_rows: int, n_answers: int = 300) -> None:
    """From a key to the next row, with the refit running in the background."""
    X, truth = make_classification(n_rows, 20, n_informative=8, flip_y=0, random_state=0)
    labels = truth ^ (np.random.default_rng(0).random(n_rows) < 0.05)
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(X.round(3)).add_prefix("x").assign(label=labels).to_csv(f"{folder}/t.csv", index=False)
        result, times, learning = outsift.audit(f"{folder}/t.csv", "label", evaluate=False), [], []
        with result.review(background=True) as review:
            shown = review.next(1)
            for _ in range(n_answers):
                time.sleep(0.1)
                learning.append(review.is_learning)
                start = time.perf_counter()
                answer(review, shown, truth)
                review.show((shown := review.next(1))[0])
                review.remaining()
                times.append(1000 * (time.perf_counter() - start))
    figures = [*(f"{ms:.0f} ms" for ms in np.quantile(times, [0.5, 0.99, 1])), f"{np.mean(learning):.0%}"]
    print_table(
        f"The next row of {n_rows:,}", ["Median", "99th percentile", "Longest", "During a refit"], [figures]
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=["real", "planted", "waits"])
    arguments.add_argument(
        "--seeds", type=int, default=10, help="for the real tables; a fifth for the others"
    )
    given = arguments.parse_args()
    if given.only in (None, "real") and given.data_dir:
        report("Real errors", real_runs(given.data_dir, given.seeds))
    if given.only in (None, "planted"):
        report("Planted errors", planted_runs(given.data_dir, max(given.seeds // 5, 1)))
    if given.only in (None, "waits"):
        waits(100_000)


if __name__ == "__main__":
    main()
