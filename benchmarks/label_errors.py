"""How well `Consensus` finds wrong labels, beside cleanlab on the same labels.

cleanlab's out-of-fold probabilities take about half an hour of one core, and are cached in .benchmark_cache/.
Speed is in benchmarks/label_errors_speed.py.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs
from sklearn.metrics import average_precision_score

from benchmarks.common import parser, print_table
from benchmarks.label_errors_cases import (
    DEVELOPMENT,
    HELD_OUT,
    SEEDS,
    Case,
    crowd_cases,
    ranking_cases,
    retraining_cases,
    whole_table,
)
from benchmarks.label_errors_peers import MODELS, RECIPE, Found, cleanlab, out_of_fold
from outsift import OutlierRemover
from outsift.data.dense import DenseEncoder
from outsift.data.encoding import FeatureMatrix
from outsift.detectors import Consensus
from outsift.evaluation.noise import inject_noise
from outsift.learners.catalog import make_classifier

MAIN_NOISES = ("uniform", "pair")
CLASSIFIERS = ("j48", "logistic", "forest")


def consensus(case: Case) -> Consensus:
    return Consensus(random_state=case.seed).fit(case.X, case.labels)


def detection(cases: Iterable[Case]) -> pd.DataFrame:
    """A row per case and detector. `false` is NaN where nothing is flagged."""
    records = []
    for case in cases:
        ours = consensus(case)
        answers = {"consensus": Found(ours.outlier_scores_, ours.p_wrong_ > 0.5)}
        for detector, found in (answers | {model: cleanlab(case, model) for model in MODELS}).items():
            hits, flags, errors = (found.flagged & case.wrong).sum(), found.flagged.sum(), case.wrong.sum()
            records.append(
                {
                    "dataset": case.dataset,
                    "noise": case.noise,
                    "detector": detector,
                    "hits": hits,
                    "flags": flags,
                }
                | {"ap": average_precision_score(case.wrong, found.scores), "f1": 2 * hits / (flags + errors)}
                | {"recall": hits / errors, "false": 1 - hits / flags if flags else np.nan}
            )
    return pd.DataFrame(records)


def print_detection(title: str, results: pd.DataFrame, by: str) -> None:
    """Average precision and the quality of the flags, per noise or per dataset."""
    parts = dict(list(results.groupby(by, sort=False)))
    if by == "noise":
        parts = {"uniform and pair": results[results.noise.isin(MAIN_NOISES)]} | parts
    else:
        parts["mean"] = results
    header = [by, "consensus", *(f"cleanlab, {model}" for model in MODELS), "best in hindsight"]
    header += ["over the recipe", "over the best"]
    print_table(
        f"{title}: average precision", header, ([key, *_precisions(part)] for key, part in parts.items())
    )
    header = [by, "false alarms, mean", "false alarms, pooled", "recall", "F1"]
    rows = ([key, *_flags(part)] for key, part in parts.items())
    print_table(f"{title}: flags (consensus / cleanlab's recipe)", header, rows)


def _precisions(results: pd.DataFrame) -> list[str]:
    per_dataset = results.pivot_table("ap", "dataset", "detector")
    means, best = per_dataset.mean(), per_dataset[list(MODELS)].max(axis=1).mean()
    levels = [f"{value:.3f}" for value in (*means[["consensus", *MODELS]], best)]
    return [*levels, f"{means.consensus - means[RECIPE]:+.3f}", f"{means.consensus - best:+.3f}"]


def _flags(results: pd.DataFrame) -> list[str]:
    means = results.groupby("detector")[["false", "hits", "flags", "recall", "f1"]].mean()
    means["pooled"] = 1 - means["hits"] / means["flags"]
    return [
        f"{means.at['consensus', figure]:.3f} / {means.at[RECIPE, figure]:.3f}"
        for figure in ("false", "pooled", "recall", "f1")
    ]


def _accuracies(case: Case, removed: np.ndarray) -> np.ndarray:
    """Accuracy and balanced accuracy on the test rows, in points, averaged over the default classifiers."""
    X, truth = case.test
    models = [make_classifier(name, case.seed) for name in CLASSIFIERS]
    kept = case.X.take(~removed), case.labels[~removed]
    right = pd.Series(np.mean([model.fit(*kept).predict(X) == truth for model in models], axis=0))
    return 100 * np.array([right.mean(), right.groupby(truth).mean().mean()])


def print_retraining(title: str, cases: Iterable[Case]) -> None:
    """What each removal does to the default classifiers. The recovered share is a ratio of sums."""
    outcomes: dict[str, list[list[float]]] = {}
    for case in cases:
        removals = {
            "consensus": OutlierRemover(labels="judged", random_state=case.seed)
            .fit(case.X, case.labels)
            .removed_,
            "cleanlab's recipe": cleanlab(case).flagged,
        }
        if case.wrong.any():
            removals["exactly the flipped rows"] = case.wrong
        before = _accuracies(case, np.zeros_like(case.wrong))
        for name, removed in removals.items():
            change = _accuracies(case, removed) - before if removed.any() else (0.0, 0.0)
            outcomes.setdefault(name, []).append([100 * removed.mean(), *change])
    means = {name: np.mean(values, axis=0) for name, values in outcomes.items()}
    ideal = means.get("exactly the flipped rows")
    rows = (
        [
            name,
            f"{share:.2f} %",
            f"{gain:+.2f}",
            f"{balanced:+.2f}",
            "" if ideal is None else f"{gain / ideal[1]:.1%}",
        ]
        for name, (share, gain, balanced) in means.items()
    )
    print_table(title, ["removal", "rows removed", "accuracy", "balanced accuracy", "recovered"], rows)


def separable_cases(noise: str, rate: float) -> Iterable[Case]:
    """1,000 rows in 2, 3 and 5 Gaussian classes whose centres lie six deviations apart."""
    for seed in SEEDS:
        for n_classes in (2, 3, 5):
            points, truth = make_blobs(
                1000, centers=np.eye(n_classes, 10) * 6 / np.sqrt(2), random_state=seed
            )
            X = FeatureMatrix.of(pd.DataFrame(points))
            labels = inject_noise(X, truth, noise, rate, np.random.default_rng(seed))
            yield Case("separable", noise, seed, X, truth, labels)


def print_calibration() -> None:
    """Expected against true counts of wrong rows, and the suggestions, on separable data."""
    rows = []
    noises = [("uniform", 0.05), ("uniform", 0.2), ("pair", 0.1), ("one-way", 0.2), ("one-way", 0.4)]
    for noise, rate in noises:
        ratios, found, suggested, right = [], [], [], []
        for case in separable_cases(noise, rate):
            ours = consensus(case)
            given = ours.suggested_index_ >= 0
            ratios.append(ours.p_wrong_.sum() / case.wrong.sum())
            found.extend(ours.p_wrong_[case.wrong] > 0.5)
            suggested.extend(given[case.wrong & (ours.p_wrong_ > 0.5)])
            right.extend((ours.suggested_index_ == case.truth)[given])
        shares = (f"{np.mean(values):.1%}" for values in (found, suggested, right))
        rows.append([f"{noise}, {rate:.0%}", f"{min(ratios):.2f} to {max(ratios):.2f}", *shares])
    header = [
        "noise",
        "expected / true count",
        "errors found",
        "of those, with a suggestion",
        "suggestions right",
    ]
    print_table("Calibration on separable data", header, rows)


def print_full_tables(data_dir: Path | None) -> None:
    """Beside the peer, the ceiling: the peer's model, trained on the true labels."""
    rows = []
    for name in ("adult", "bank-marketing"):
        X, truth = whole_table(name, data_dir)
        case = Case(
            name, "uniform", 0, X, truth, inject_noise(X, truth, "uniform", 0.05, np.random.default_rng(0))
        )
        knowing = out_of_fold(DenseEncoder.fit(X).transform(X), truth, RECIPE, 0)[
            np.arange(len(X)), case.labels
        ]
        scores = consensus(case).outlier_scores_, cleanlab(case).scores, -knowing
        rows.append([name, *(f"{average_precision_score(case.wrong, own):.3f}" for own in scores)])
    print_table(
        "Whole tables, 5 % uniform noise", ["table", "consensus", "cleanlab", "trained on true labels"], rows
    )


def print_part(part: str, data_dir: Path | None) -> None:
    if part == "calibration":
        print_calibration()
    elif part == "retraining":
        print_retraining("Held out: 20 % uniform noise", retraining_cases(HELD_OUT, data_dir, 0.2))
        print_retraining("Held out: untouched labels", retraining_cases(HELD_OUT, data_dir, 0.0))
    elif part == "crowd":
        if cases := list(crowd_cases(data_dir)):
            print_detection("Crowd labels", detection(cases), "dataset")
        else:
            print("\nThe crowd labels were skipped: they are not on OpenML, and no --data-dir holds them.")
    elif part == "full":
        print_full_tables(data_dir)
    else:
        names = HELD_OUT if part == "held-out" else DEVELOPMENT
        results = detection(ranking_cases(names, data_dir))
        print_detection(f"{len(names)} {part} datasets", results, "noise")
        main = results[results.noise.isin(MAIN_NOISES)]
        print_detection(f"{len(names)} {part} datasets, uniform and pair noise", main, "dataset")


def main() -> None:
    parts = ("held-out", "retraining", "crowd", "calibration", "development", "full")
    arguments = parser(__doc__)
    arguments.add_argument("--part", action="append", choices=parts, help="all of them unless given")
    options = arguments.parse_args()
    for part in options.part or parts:
        print_part(part, options.data_dir)


if __name__ == "__main__":
    main()
