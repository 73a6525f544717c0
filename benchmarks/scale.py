"""A million rows: RF-OEX and the default detector beside cleanlab, the error of the estimates, and `clean`'s growth."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.common import parser, print_table, seconds
from benchmarks.isolated import in_new_process, run_command
from benchmarks.label_errors_cases import Case
from benchmarks.label_errors_speed import generated, ours, theirs, timed
from outsift.config.values import Weighting
from outsift.detectors import RFOEX
from outsift.detectors.base import ranking
from outsift.detectors.rfoex.factors import outlier_factors

SIZES = (100_000, 1_000_000)


def rfoex(kind: str, case: Case) -> Callable[[], np.ndarray]:
    return lambda: RFOEX(kind, random_state=0).fit(case.X, case.labels).outlier_scores_


def _detect(side: Callable[[Case], Callable[[], np.ndarray]]) -> tuple[float, float]:
    side(generated("", 3000, 20))()
    case = generated("", SIZES[-1], 20)
    return timed(side(case), case)


def detectors() -> None:
    sides = {
        "cleanlab's recipe": theirs,
        "Consensus": ours,
        "RF-OEX, vote": partial(rfoex, "vote"),
        "RF-OEX, leaf": partial(rfoex, "leaf"),
    }
    results = {name: in_new_process(_detect, side) for name, side in sides.items()}
    peer = results["cleanlab's recipe"][0][0]
    rows = [
        [name, f"{took:.1f} s", f"{took / peer:.2f}", f"{precision:.3f}", f"{memory:.2f} GB"]
        for name, ((took, precision), memory) in results.items()
    ]
    header = ["Detector", "Time", "Share of cleanlab's", "Average precision", "Peak memory, with the table"]
    print_table("1,000,000 × 20, 5 % of labels flipped", header, rows)


def estimates() -> None:
    weightings, rows = ("111", "103", "001", "101-multi"), []
    for n_classes in (2, 7):
        case = generated("", SIZES[0], 20, n_classes)
        for kind in ("vote", "leaf"):
            proximities = RFOEX(kind, max_exact_rows=0, random_state=0).fit(case.X, case.labels).proximities_
            both = [
                outlier_factors(proximities, case.labels, max_exact_rows=limit) for limit in (0, SIZES[0])
            ]
            tops = [
                [ranking(own.scores(Weighting.parse(text)))[:1000] for own in both] for text in weightings
            ]
            rows.append([n_classes, kind, *(f"{len(np.intersect1d(*pair)) / 1000:.1%}" for pair in tops)])
    title = "The estimated top 1 % that is in the exact one, from one forest on 100,000 rows"
    print_table(title, ["Classes", "Proximity", *weightings], rows)


def write_csv(case: Case, path: Path) -> None:
    frame = pd.DataFrame(case.X.values.round(5)).add_prefix("x").assign(label=case.labels)
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path)


def _stages(path: Path) -> list[float]:
    from outsift import find_outliers
    from outsift.config import CleanConfig
    from outsift.data.sources import load_table

    config, tables = CleanConfig(source=str(path), target="label"), []
    reading = seconds(lambda: tables.append(load_table(config.source, config)))
    (table,) = tables
    find_outliers(table.frame[:3000], "label")
    scoring = seconds(lambda: find_outliers(table.frame, "label"))
    kept = np.flatnonzero(np.arange(len(table.frame)) % 20)
    return [reading, scoring, seconds(lambda: table.original.write(path.with_stem("out"), kept))]


def growth() -> None:
    figures = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        clean = [sys.executable, "-m", "outsift", "clean"]
        home = {"OUTSIFT_HOME": str(folder / "home")}
        run_command([*clean, "sklearn:iris"], folder, home)
        for n in SIZES:
            write_csv(generated("", n, 20), folder / "table.csv")
            stages, memory = in_new_process(_stages, folder / "table.csv")
            whole = run_command([*clean, "table.csv", "--target", "label"], folder, home)
            figures.append([*stages, sum(stages), memory, *whole])
    rows = [[f"{n:,}", *(f"{value:.2f}" for value in row)] for n, row in zip(SIZES, figures, strict=True)]
    rows.append(["Growth", *(f"{large / small:.1f}×" for small, large in zip(*figures, strict=True))])
    header = [
        "Rows",
        "Read, s",
        "find_outliers, s",
        "Write, s",
        "The three, s",
        "GB",
        "Whole `clean`, s",
        "GB, all processes",
    ]
    print_table("A CSV file of 20 columns", header, rows)


def main() -> None:
    parser(__doc__).parse_args()
    detectors()
    estimates()
    growth()


if __name__ == "__main__":
    main()
