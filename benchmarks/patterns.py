"""Errors that hide behind a column or a copy, planted in real tables; and the notes on untouched ones."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks.common import OPENML_IDS, print_table, run_parts, source
from benchmarks.label_errors_cases import DEVELOPMENT, HELD_OUT, planted
from benchmarks.removal import R_OUTCOMES, frame_of
from outsift import audit
from outsift.data.sources import load_table

CULPRIT = "culprit"
COPIES = 4


def patterns(
    name: str, data_dir: Path | None
) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame, np.ndarray]]:
    """Each pattern's name, the table with it, the same without the column or with exact copies, and the wrong rows."""
    rng, frame = np.random.default_rng(0), frame_of(planted(name, data_dir, "uniform", 0, 1))
    first, second = frame["label"].value_counts().index[:2]
    swapped = frame["label"].replace({first: second, second: first})
    who = rng.choice([*"ABCDEFGHIJ"], len(frame))
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(200, size=len(frame)), unit="D")
    for pattern, column, inside in (
        ("annotator", who, who == "C"),
        ("three weeks", day, (day.month == 3) & (day.day < 22)),
    ):
        noisy = frame.assign(label=frame["label"].where(~inside, swapped))
        yield pattern, noisy.assign(**{CULPRIT: column}), noisy, (noisy["label"] != frame["label"]).to_numpy()

    case = planted(name, data_dir, "uniform", 0.05, 1)
    frame, order = frame_of(case), np.argsort(case.labels, kind="stable")
    ordered = frame.iloc[order].reset_index(drop=True)
    yield (
        "class by class",
        ordered.assign(**{CULPRIT: rng.integers(1, 40, len(frame)).cumsum()}),
        ordered,
        case.wrong[order],
    )

    again = rng.permutation(np.repeat(np.arange(len(frame) // 2), COPIES))
    copies, numbers = frame.iloc[again].reset_index(drop=True), frame.select_dtypes("float")
    stamp = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(10**7, size=len(copies)), unit="s")
    yield "stamped copies", copies.assign(**{CULPRIT: stamp}), copies, case.wrong[again]
    if numbers.shape[1]:
        noise = rng.normal(size=(len(copies), numbers.shape[1])) * numbers.std().to_numpy() / 1000
        yield "jittered copies", copies.assign(**(copies[list(numbers)] + noise)), copies, case.wrong[again]


def print_planted(data_dir: Path | None) -> None:
    records = []
    for name in HELD_OUT + DEVELOPMENT:
        for pattern, hidden, plain, wrong in patterns(name, data_dir):
            found, control = (audit(table, "label", evaluate=False) for table in (hidden, plain))
            said = found.summary.columns.get(CULPRIT) == "leak" or any(
                ("Near-copies" if "copies" in pattern else CULPRIT) in note for note in found.notes
            )
            precisions = (average_precision_score(wrong, own.rows["score"]) for own in (found, control))
            records.append((pattern, name, *precisions, said))
    results = pd.DataFrame(records, columns=["pattern", "table", "hidden", "control", "said"])
    rows = (
        [
            *(pattern, f"{own.hidden.mean():.3f}", f"{own.control.mean():.3f}"),
            f"{own.said.sum()} of {len(own)}",
            ", ".join(own.table[own.hidden < 0.8 * own.control]),
        ]
        for pattern, own in results.groupby("pattern", sort=False)
    )
    header = ["pattern", "average precision", "without it", "named", "under 80 % on"]
    print_table("Planted patterns", header, rows)


def print_untouched(data_dir: Path | None) -> None:
    names, rows = [*OPENML_IDS, *(R_OUTCOMES if data_dir else ())], []
    for name in names:
        table = load_table(source(name, data_dir))
        target = "outcome" if name in R_OUTCOMES else table.default_target or table.frame.columns[-1]
        notes = audit(table.frame, target, evaluate=False).notes
        rows += [[name, note] for note in notes if note.startswith("Where") or "oversampled" in note]
    print_table(f"Slices and oversampling in {len(names)} untouched tables", ["table", "note"], rows)


if __name__ == "__main__":
    run_parts(__doc__, print_planted, print_untouched)
