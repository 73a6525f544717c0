"""Wrong numbers: how well and how fast `NumberConsensus` finds them beside cleanlab, and what it does to true ones.

All parts but `speed` need `--data-dir`, with the tables as CSV. `without_classes` measures whether cleaning helps.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.regression.rank import get_label_quality_scores
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks.common import print_table, run_parts, seconds
from benchmarks.without_classes import TARGETS, planted
from outsift import audit
from outsift.data.encoding import FeatureMatrix
from outsift.detectors import NumberConsensus

ERRORS = {"another row's value": (), "times 0.1, 0.5, 2 or 10": (0.1, 0.5, 2, 10)}
MAX_ROWS = 1500
MAX_CATEGORIES = 255  # of scikit-learn's boosting


def read(name: str, data_dir: Path | None) -> pd.DataFrame:
    if data_dir is None:
        raise SystemExit("This part needs --data-dir.")
    return pd.read_csv(next(data_dir.rglob(f"{name}.csv*")))


def theirs(X: FeatureMatrix, y: np.ndarray, method: str = "outre") -> np.ndarray:
    """cleanlab's recipe: out-of-fold boosting, then `regression.rank`. Higher is odder."""
    categories = (X.schema.n_levels > 0) & (X.schema.n_levels <= MAX_CATEGORIES)
    model = HistGradientBoostingRegressor(categorical_features=categories, random_state=0)
    predicted = cross_val_predict(model, X.values, y, cv=KFold(5, shuffle=True, random_state=0))
    return -get_label_quality_scores(y, predicted, method=method)


def precisions(features: pd.DataFrame, y: np.ndarray, wrong: np.ndarray) -> list[float]:
    ours = audit(features.assign(y=y), "y", task="numbers", evaluate=False).rows["score"]
    return [average_precision_score(wrong, own) for own in (ours, theirs(FeatureMatrix.of(features), y))]


def print_planted(data_dir: Path | None) -> None:
    found = {}
    for name, target in TARGETS.items():
        frame = read(name, data_dir)
        frame = frame.sample(min(MAX_ROWS, len(frame)), random_state=2, ignore_index=True)
        true = frame.pop(target).to_numpy(float)
        given = [planted(true, factors) for factors in ERRORS.values()]
        found[name] = np.concatenate([precisions(frame, y, y != true) for y in given])
    found["mean"] = np.mean(list(found.values()), axis=0)
    print_table(
        f"Average precision with 5 % of at most {MAX_ROWS:,} values changed",
        ["table", *(f"{error}: {who}" for error in ERRORS for who in ("outsift", "cleanlab"))],
        ([name, *(f"{own:.2f}" for own in row)] for name, row in found.items()),
    )


def print_real(data_dir: Path | None) -> None:
    rows = []
    for name in ("airquality_co", "airquality_nmhc"):
        frame = read(name, data_dir).drop(columns="true_label")
        y, wrong = (frame.pop(column).to_numpy() for column in ("given_label", "true_error"))
        rows.append([name, f"{wrong.mean():.2f}", *(f"{own:.2f}" for own in precisions(frame, y, wrong))])
    print_table("Average precision on real errors", ["table", "by chance", "outsift", "cleanlab"], rows)


def print_untouched(data_dir: Path | None) -> None:
    rows = []
    for name, target in [*TARGETS.items(), ("ames", "Year_Built"), ("davis", "weight")]:
        frame = read(name, data_dir)
        found = audit(frame, target, task="numbers", evaluate=False).rows
        shift = frame[target][~found["removed"]].mean() / frame[target].mean() - 1
        doubted = found["kind"].isin(["wrong_label", "ambiguous"]).mean()
        rows.append([name, target, len(frame), found["removed"].sum(), f"{shift:+.2%}", f"{doubted:.2%}"])
    print_table(
        "Untouched tables", ["table", "target", "rows", "removed", "mean moves", "values flagged"], rows
    )
    print(f"\nFirst in davis: {found['reason'][found['score'].idxmax()]}")


def times(n: int, repeats: int) -> list[str]:
    """cleanlab's default score looks at half of all rows for each row, so it is given its far quicker `residual`."""
    points, true = make_friedman1(n, 20, noise=1.0, random_state=0)
    X, y = FeatureMatrix.of(pd.DataFrame(points, copy=False)), planted(true, (0.1, 0.5, 2, 10))
    scores = {}
    mine = seconds(
        lambda: scores.update(ours=NumberConsensus(random_state=0).fit(X, y).outlier_scores_), repeats
    )
    peer = seconds(lambda: scores.update(theirs=theirs(X, y, "residual")), repeats)
    both = " / ".join(f"{average_precision_score(y != true, own):.2f}" for own in scores.values())
    return [f"{n:,} × 20", f"{mine:.2f}", f"{peer:.2f}", f"{peer / mine:.1f}", both]


def print_speed(data_dir: Path | None) -> None:
    header = ["table", "outsift, s", "cleanlab, s", "times faster", "average precision"]
    print_table("Detection", header, [times(1000, 5), times(20_000, 1), times(1_000_000, 1)])


if __name__ == "__main__":
    run_parts(__doc__, print_planted, print_real, print_untouched, print_speed)
