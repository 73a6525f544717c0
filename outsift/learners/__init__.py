"""Classifiers that take nominal features and gaps as they come.

An infinite number, or a level that `fit` did not know, counts as a gap. A gap goes down every branch of J48 in
proportion, meets a rule of PART in proportion, meets no condition of JRip, and is the mean or the mode to SMO.
In a printed model, `(48/1)` is 48 training rows, 1 of them in another class, and dates are days since 1970.

Differences from Weka:

- Ties between classes go to the first in `classes_`, which is sorted; Weka takes the first declared. So the
  comparisons code the labels in declared order. Ties between levels follow a categorical column's own order.
- A declared class with no training row does not exist here. Weka counts it in the least size of a numeric branch.
- A level that no training row brought to a test gets the test's own class shares, but is not stored or printed.
- JRip stratifies its parts by the class against the rest. It prints no rule for a class that it cannot tell apart,
  and its default is the commonest class among the rows that no rule covers.
- SMO is solved by libsvm. Both solvers stop near the optimum, so rows almost on a plane can fall on either side.
- Rows have no weights. `confidence`, `min_leaf` and `prune` are Weka's -C, -M and not -U; JRip's `folds`,
  `min_covered`, `n_optimisations` and `random_state` are -F, -N, -O and -S. Its other options are not offered.

Limits:

- As in C4.5, J48 and PART cut only between values more than 0.00001 apart. Rescale a column of smaller numbers.
- PART grows a tree for every rule, so it is slow where it finds thousands: on a large noisy table, or on a column
  with thousands of levels that each matter.
- SMO's time grows with the square of the rows, or faster.
"""

from typing import TYPE_CHECKING

from outsift.lazy import on_first_use

if TYPE_CHECKING:
    from outsift.learners.j48 import J48
    from outsift.learners.jrip import JRip
    from outsift.learners.part import PART
    from outsift.learners.smo import SMO

__all__ = ["J48", "PART", "SMO", "JRip"]

__getattr__ = on_first_use(__name__, J48="j48", JRip="jrip", PART="part", SMO="smo")
