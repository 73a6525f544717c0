"""Find the wrong rows and cells of a table, say why, and test whether cleaning helped."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from outsift.garbage import collecting_rarely

if TYPE_CHECKING:
    from outsift.api import audit, evaluate_cleaning, explain_rows, find_outliers
    from outsift.estimators import CleanClassifier, CleanRegressor, OutlierRemover

__all__ = [
    "CleanClassifier",
    "CleanRegressor",
    "OutlierRemover",
    "audit",
    "evaluate_cleaning",
    "explain_rows",
    "find_outliers",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `outsift --help` does not wait for scikit-learn.
    if name not in __all__:
        raise AttributeError(f"module 'outsift' has no attribute {name!r}")
    with collecting_rarely():
        return getattr(import_module("outsift.estimators" if name[0].isupper() else "outsift.api"), name)
