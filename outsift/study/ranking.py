"""Ranking detectors over datasets: Friedman's test and Nemenyi's critical difference."""

import numpy as np
import pandas as pd
from scipy import stats

from outsift.study.estimates import TIE_DECIMALS


def rank_methods(scores: pd.DataFrame) -> pd.DataFrame:
    """A row per method, the best first. `scores` is (datasets, methods), and higher is better.

    Two mean ranks differ at the 5 % level if `friedman_p` is under 0.05 and they are more than
    `critical_difference` apart.
    """
    n, k = scores.shape
    ranks = scores.round(TIE_DECIMALS).rank(axis=1, ascending=False)
    # The form that allows for ties. Unlike SciPy's function, it also takes two methods.
    between, total = (
        n * ((ranks.mean() - (k + 1) / 2) ** 2).sum(),
        ((ranks - (k + 1) / 2) ** 2).sum(axis=None),
    )
    statistic = n * (k - 1) * between / total if total else 0.0
    q = stats.studentized_range.ppf(0.95, k, np.inf) / np.sqrt(2)
    table = pd.DataFrame({"mean_rank": ranks.mean(), "mean": scores.mean()}).assign(
        n_datasets=n,
        friedman_p=stats.chi2.sf(statistic, k - 1),
        critical_difference=q * np.sqrt(k * (k + 1) / (6 * n)),
    )
    return table.sort_values("mean_rank", kind="stable").rename_axis("method").reset_index()


def inseparable(ranked: pd.DataFrame) -> list[tuple[int, int]]:
    """The first and last row of each longest run of methods that the test cannot tell apart."""
    ranks, first = ranked["mean_rank"].to_numpy(), ranked.iloc[0]
    if first["friedman_p"] >= 0.05:
        return [(0, len(ranks) - 1)]
    ends = np.searchsorted(ranks, ranks + first["critical_difference"], side="right") - 1
    return [(i, int(end)) for i, end in enumerate(ends) if end > i and (i == 0 or end > ends[i - 1])]
