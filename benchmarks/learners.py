"""J48, JRip, PART and SMO beside warm Weka on the same fits: CPU time on one thread, and agreement."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from benchmarks import weka
from benchmarks.common import SLIDES, load, parser, print_table
from outsift import learners
from outsift.data.encoding import FeatureMatrix

OTHERS = (
    "banknote-authentication", "breast-w", "car", "credit-approval", "cylinder-bands", "kc1", "kr-vs-kp",
    "mfeat-morphological", "pc1", "splice", "tic-tac-toe", "vowel", "wdbc", "wilt", "zoo",
)  # fmt: skip
NAMES = tuple(weka.CLASSIFIERS)

Tables = dict[Path, tuple[FeatureMatrix, np.ndarray]]


def plan(tables: Tables, datasets: tuple[str, ...], names: tuple[str, ...], folds: int = 5) -> list[weka.Fit]:
    """Each classifier on the first `folds` of five folds of each dataset."""
    return [
        weka.Fit(path, name, train, test)
        for path, (_, labels) in tables.items()
        if path.stem in datasets
        for train, test in list(KFold(5, shuffle=True, random_state=0).split(labels))[:folds]
        for name in names
    ]


def compare(tables: Tables, fit: weka.Fit, theirs: weka.Outcome) -> dict[str, object]:
    """Run the fit that Weka ran."""
    X, labels = tables[fit.table]
    train, test, truth = X.take(fit.train), X.take(fit.test), labels[fit.test]
    start = time.process_time()
    model = getattr(learners, fit.classifier)().fit(train, labels[fit.train])
    predictions = model.predict(test)
    return {
        "seconds": time.process_time() - start,
        "weka_seconds": theirs.fit_seconds + theirs.predict_seconds,
        "dataset": fit.table.stem,
        "learner": fit.classifier,
        "agreement": 100 * np.mean(predictions == theirs.predictions),
        "accuracy": 100 * np.mean(predictions == truth),
        "weka_accuracy": 100 * np.mean(theirs.predictions == truth),
        "size": getattr(model, "n_leaves_", getattr(model, "n_rules_", 0)),
        "weka_size": theirs.size,
    }


def print_times(title: str, results: pd.DataFrame) -> None:
    """Mean milliseconds to fit and predict."""
    times = 1000 * results.groupby("learner")[["seconds", "weka_seconds"]].mean()
    times.loc["Together"] = times.sum()
    rows = [(name, f"{a:.1f}", f"{b:.1f}", f"{b / a:.1f}×") for name, a, b in times.itertuples()]
    print_table(title, ["Learner", "outsift, ms", "Weka, ms", "Faster by"], rows)


def print_agreement(title: str, results: pd.DataFrame) -> None:
    """Means over datasets, and the dataset with the lowest agreement."""
    rows = []
    for name, own in results.groupby("learner"):
        each = own.groupby("dataset").mean(numeric_only=True)
        mean = each.mean()
        rows.append(
            (
                name,
                f"{mean['agreement']:.2f}",
                f"{each['agreement'].min():.2f} ({each['agreement'].idxmin()})",
                f"{mean['accuracy']:.2f} / {mean['weka_accuracy']:.2f}",
                f"{mean['size']:.1f} / {mean['weka_size']:.1f}" if mean["size"] else "",
            )
        )
    header = ["Learner", "Same prediction, %", "Lowest", "Accuracy, outsift / Weka", "Leaves or rules"]
    print_table(title, header, rows)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--others", nargs="*", default=OTHERS, help="datasets beside the slides' ten")
    arguments.add_argument("--no-adult", action="store_true", help="leave out the slowest fits")
    options = arguments.parse_args()
    others, large = tuple(options.others), () if options.no_adult else ("adult",)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        tables: Tables = {}
        for name in dict.fromkeys(SLIDES + others + large):
            frame, labels = load(name, options.data_dir)
            X = FeatureMatrix.of(frame)
            tables[weka.write_arff(Path(folder, f"{name}.arff"), X, labels)] = X, labels
        slides = plan(tables, SLIDES, NAMES)
        fits = plan(tables, others, NAMES) + slides + plan(tables, large, NAMES[:3], folds=1)
        outcomes = weka.run(fits, warm_up=slides * 2)
        for fit, outcome in zip(fits[: len(NAMES)], outcomes, strict=False):
            compare(tables, fit, outcome)  # loads or compiles the kernels
        results = pd.DataFrame([compare(tables, *pair) for pair in zip(fits, outcomes, strict=True)])
    for title, datasets in {"The slides' datasets": SLIDES, "Other datasets": others, "adult": large}.items():
        if datasets:
            own = results[results["dataset"].isin(datasets)]
            print_times(f"{title}: a fit on four fifths of the rows, and predicting the rest", own)
            print_agreement(f"{title}: agreement with Weka", own)


if __name__ == "__main__":
    main()
