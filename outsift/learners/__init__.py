"""Classifiers that take nominal features and gaps as they come."""

from outsift.learners.j48 import J48
from outsift.learners.jrip import JRip
from outsift.learners.part import PART
from outsift.learners.smo import SMO

__all__ = ["J48", "PART", "SMO", "JRip"]
