"""The slides' whole study as one process, beside the time that Weka takes on one thread for its fits alone."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import weka
from benchmarks.common import parser, print_table, source
from outsift.config import StudyConfig
from outsift.evaluation.folds import repeated_folds
from outsift.study import slides
from outsift.study.datasets import load_dataset
from outsift.study.entries import Entry
from outsift.study.grid import removals
from outsift.study.influence import FACTORS, WITH_ROW_NUMBER

CONFIG = StudyConfig()
PER_FOLD = len(CONFIG.weightings) * len(CONFIG.rates)


def time_study(sources: list[str], folder: Path) -> tuple[float, float]:
    """Wall and CPU seconds of `outsift study`, on an empty home: no server, no database and no cached fold."""
    (folder / "study.yaml").write_text(f"datasets: {sources}")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("PREFECT_", "MLFLOW_"))}
    command = [sys.executable, "-m", "outsift", "study", "study.yaml", "--out", "results"]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(
        command, cwd=folder, env=kept | {"OUTSIFT_HOME": str(folder)}, stdout=sys.stderr, check=True
    )
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, sum(after[:2]) - sum(before[:2])


def weka_fits(sources: list[str], folder: Path, per_fold: int) -> list[weka.Fit]:
    """Each classifier after `per_fold` of RF-OEX's removals, drawn at random, in every fold of every dataset."""
    rng, fits = np.random.default_rng(0), []
    grid = CONFIG.grid.model_copy(update={"detectors": ["rfoex"]})
    for number, each in enumerate(sources):
        _, data = load_dataset(Entry(each, each), CONFIG.folds, ())
        table = weka.write_arff(folder / f"{number}.arff", data.X, data.labels)
        for fold in repeated_folds(data.labels, None, CONFIG.folds, CONFIG.repeats, CONFIG.seed):
            kept = [
                ~own.removed
                for own in removals(data.take(fold.train), None, grid, fold.seed)
                if own.weighting
            ]
            fits += [
                weka.Fit(table, name, fold.train[kept[chosen]], fold.test)
                for chosen in rng.permutation(len(kept))[:per_fold]
                for name in weka.CLASSIFIERS
            ]
    return fits


def compile_kernels(sources: list[str]) -> None:
    """Compiling happens once per installation, so it is kept out of the timing."""
    from outsift.study.grid import run_fold
    from outsift.study.ground_truth import ground_truth

    _, data = load_dataset(Entry(sources[0], sources[0]), CONFIG.folds, ())
    grid = CONFIG.grid.model_copy(update={"weightings": ["111"]})
    run_fold(data, repeated_folds(data.labels, None, CONFIG.folds, 1, 0)[0], "none", grid)
    ground_truth(CONFIG.trees, 0)


def print_agreement(results: Path) -> None:
    """How far the study's tables are from the slides'."""
    accuracy = pd.read_csv(results / "weights_1.csv", index_col="dataset")["111"]
    gaps = (accuracy - pd.Series(slides.ACCURACY)).abs()
    cells = pd.Series(
        {
            (row["dataset"], rows): np.abs(
                row[FACTORS].to_numpy() - slides.INFLUENCE[row["dataset"]][rows]
            ).max()
            for rows in ("top", "all")
            for _, row in pd.read_csv(results / f"influence_{rows}.csv").iterrows()
            if row["features"] == WITH_ROW_NUMBER and row["dataset"] in slides.INFLUENCE
        }
    )
    others = gaps.drop("eucalyptus")
    rows = [
        ("Influence, 48 cells", f"{cells.max():.2f} ({cells.idxmax()[0]})"),
        ("Accuracy of 111, without eucalyptus", f"{others.max():.2f} ({others.idxmax()})"),
        ("Accuracy of 111, eucalyptus", f"{gaps['eucalyptus']:.2f}"),
    ]
    print_table("Distance from the slides", ["Table", "Largest, in points"], rows)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument(
        "--all-fits", action="store_true", help="time every Weka fit, instead of one in nine"
    )
    options = arguments.parse_args()
    data_dir = options.data_dir and options.data_dir.resolve()
    sources = [source(name, data_dir) for name in CONFIG.datasets]
    per_fold = PER_FOLD if options.all_fits else PER_FOLD // 9
    compile_kernels(sources)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wall, cpu = time_study(sources, folder)
        fits = weka_fits(sources, folder, per_fold)
        # Every classifier once on every fold, so that no timed fit runs before the JIT has seen its like.
        warm_up = [fit for i, fit in enumerate(fits) if i // len(weka.CLASSIFIERS) % per_fold == 0]
        theirs = sum(outcome.fit_seconds for outcome in weka.run(fits, warm_up)) * PER_FOLD / per_fold
        n_fits = len(fits) * PER_FOLD // per_fold
        how = "all timed" if options.all_fits else f"{len(fits):,} timed and scaled up"
        rows = [
            (f"Weka, one thread, fitting only: {n_fits:,} fits, {how}", f"{theirs:.1f}", "1"),
            ("`outsift study`, whole process, wall", f"{wall:.1f}", f"{wall / theirs:.2f}"),
            ("`outsift study`, whole process, CPU", f"{cpu:.1f}", f"{cpu / theirs:.2f}"),
        ]
        print_table("The slides' study", ["What", "Seconds", "Share of Weka's"], rows)
        print_agreement(folder / "results")


if __name__ == "__main__":
    main()
