"""Find the wrong rows and cells of a table, say why, and test whether cleaning helped."""

from typing import TYPE_CHECKING

from outsift.lazy import on_first_use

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

__getattr__ = on_first_use(
    __name__, **{name: "estimators" if name[0].isupper() else "api" for name in __all__}
)
