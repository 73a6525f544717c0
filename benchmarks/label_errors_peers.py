"""cleanlab as its tabular tutorial runs it, with the slow part cached on disk."""

import hashlib
import warnings
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.label_errors_cases import Case
from outsift.data.dense import DenseEncoder

CACHE = Path(__file__).parents[1] / ".benchmark_cache" / "cleanlab"
RECIPE = "boosting"
MODELS = {
    RECIPE: lambda seed: HistGradientBoostingClassifier(random_state=seed),
    "forest": lambda seed: RandomForestClassifier(random_state=seed),
    "logistic": lambda seed: LogisticRegression(max_iter=300),
    "neighbours": lambda seed: KNeighborsClassifier(10),
}


@dataclass(frozen=True)
class Found:
    """A detector's answer: a score per row, higher for odder rows, and which rows it calls wrong."""

    scores: np.ndarray
    flagged: np.ndarray


def out_of_fold(features: np.ndarray, labels: np.ndarray, model: str, seed: int) -> np.ndarray:
    """Class probabilities from five stratified folds."""
    with warnings.catch_warnings(action="ignore"):  # classes with fewer rows than folds
        folds = StratifiedKFold(5, shuffle=True, random_state=seed)
        return cross_val_predict(MODELS[model](seed), features, labels, cv=folds, method="predict_proba")


def issues(labels: np.ndarray, probabilities: np.ndarray) -> Found:
    """cleanlab's default score and its default flags."""
    with warnings.catch_warnings(action="ignore"):
        flagged = find_label_issues(labels, probabilities, n_jobs=1)
    return Found(1 - get_label_quality_scores(labels, probabilities), flagged)


def cleanlab(case: Case, model: str = RECIPE) -> Found:
    """Run on one-hot, imputed and standardised features."""
    features = DenseEncoder.fit(case.X).transform(case.X)
    labels = np.unique(case.labels, return_inverse=True)[1]
    digest = hashlib.sha256(f"{model} {case.seed} {version('scikit-learn')}".encode())
    digest.update(case.X.values.astype(np.float32).tobytes() + labels.tobytes())
    path = CACHE / f"{digest.hexdigest()[:32]}.npy"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".part.npy")
        np.save(partial, out_of_fold(features, labels, model, case.seed))
        partial.replace(path)
    return issues(labels, np.load(path))
