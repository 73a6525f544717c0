"""Generated tables without a label: clean ones, and ones whose first rows are plainly wrong."""

from collections.abc import Callable

import numpy as np
import pandas as pd

Maker = Callable[[np.random.Generator, int, int], np.ndarray]  # from rows and columns

WRONG_SHARE = 0.01


def _correlated(rng, n, d):
    return rng.normal(size=(n, 2)) @ rng.normal(size=(2, d)) + 0.3 * rng.normal(size=(n, d))


def _clustered(rng, n, d):
    cluster = rng.choice(4, n, p=[0.6, 0.25, 0.1, 0.05])
    spread = np.array([1, 0.5, 2, 1])[cluster, None]
    return rng.uniform(-15, 15, (4, d))[cluster] + spread * rng.normal(size=(n, d))


def _categorical(rng, n, d):
    columns = [rng.choice(k, n, p=rng.dirichlet(np.ones(k))) for k in rng.integers(2, 9, d)]
    return np.column_stack(columns).astype(str)


def _gaps(rng, n, d):
    return np.where(rng.random((n, d)) < np.linspace(0, 0.9, d), np.nan, _correlated(rng, n, d))


CLEAN: dict[str, Maker] = {
    "Gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated": _correlated,
    "skewed": lambda rng, n, d: rng.lognormal(size=(n, d)),
    "heavy-tailed": lambda rng, n, d: rng.standard_t(2, size=(n, d)),
    "sparse": lambda rng, n, d: (
        rng.exponential(size=(n, d)) * (rng.random((n, d)) < np.geomspace(0.01, 1, d))
    ),
    "clustered": _clustered,
    "categorical": _categorical,
    "many levels": lambda rng, n, d: np.minimum(rng.zipf(1.7, (n, d)), 500).astype(str),
    "gaps": _gaps,
}


def _wild_cell(rng, wrong, d):
    values = rng.normal(size=(len(wrong), d))
    values[wrong, 0] = 10
    return values


def _shifted_group(rng, wrong, d):
    return rng.normal(size=(len(wrong), d)) + 6 * wrong[:, None]


def _broken_relation(rng, wrong, d):
    values = rng.normal(size=(len(wrong), d))
    values[:, 1] = values[:, 0] + 0.1 * values[:, 1]
    values[wrong, :2] = 1, -1
    return values


def _unit_slip(rng, wrong, d):
    values = rng.lognormal(sigma=0.5, size=(len(wrong), d))
    values[wrong, 0] *= 1000
    return values


def _strewn(rng, wrong, d):
    return np.where(wrong[:, None], rng.uniform(-20, 20, (len(wrong), d)), _clustered(rng, len(wrong), d))


def _impossible_pair(rng, wrong, d):
    values, level = _categorical(rng, len(wrong), d), rng.integers(4, size=len(wrong))
    values[:, 0], values[:, 1] = level, (level + wrong * rng.integers(1, 4, len(wrong))) % 4
    return values


PLANTED = {
    "wild cell": _wild_cell,
    "shifted group": _shifted_group,
    "broken relation": _broken_relation,
    "slip of unit": _unit_slip,
    "strewn among clusters": _strewn,
    "impossible pair of levels": _impossible_pair,
}


def clean(name: str, n: int, d: int, seed: int) -> pd.DataFrame:
    return pd.DataFrame(CLEAN[name](np.random.default_rng(seed), n, d)).add_prefix("x")


def planted(name: str, n: int, d: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The table, and a mask of its wrong rows."""
    wrong = np.arange(n) < WRONG_SHARE * n
    return pd.DataFrame(PLANTED[name](np.random.default_rng(seed), wrong, d)).add_prefix("x"), wrong
