"""The random forests as scikit-learn estimators. Stored models name this module and these classes."""

from sklearn.base import ClassifierMixin, RegressorMixin

from outsift.data.estimator import TableEstimator
from outsift.learners.forest_core import RandomForestCore, RegressionForestCore


class RandomForest(ClassifierMixin, TableEstimator, RandomForestCore):
    """A random forest for classes, which takes categories and gaps. `Forest` has the settings."""


class RegressionForest(RegressorMixin, TableEstimator, RegressionForestCore):
    """The same for numbers."""
