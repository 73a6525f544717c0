"""Classifiers that take nominal features and gaps as they come."""

from outsift.learners.j48 import J48

__all__ = ["J48"]
