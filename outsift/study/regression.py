"""The weight regression, gain = A·w1 + B·w3 + C, with one dataset left out at a time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

from outsift.arrays import Floats
from outsift.config.values import Weighting
from outsift.study.estimates import TIE_DECIMALS
from outsift.study.grid import NONE, RANDOM

BEST = 6
_COEFFICIENTS = 3


def regressed_weightings(weightings: Sequence[str]) -> list[str]:
    """The sums without OF2, which the slides leave out for its low influence; none if they fit no plane."""
    parsed = {text: Weighting.parse(text) for text in weightings}
    usable = [text for text, each in parsed.items() if not (each.product or each.weights[1])]
    return usable if len(usable) > _COEFFICIENTS and _span_a_plane(_weights(usable)) else []


def best_gains(folds: pd.DataFrame) -> pd.DataFrame:
    """(datasets, methods) the best accuracy over classifiers and rates, less the best without removal.

    This is our reading of the slides' `gain_clfBest`, which they do not define. A best of many less a best of few
    is positive by chance, so read it beside the random control's, which goes through the same maximum.
    """
    means = folds.groupby(["dataset", "method", "rate", "classifier"])["accuracy"].mean()
    best = means.groupby(["dataset", "method"]).max().unstack().loc[folds["dataset"].unique()]
    return best.sub(best[NONE], axis=0)


def weight_regression(gains: pd.DataFrame, best: int | None = None) -> pd.DataFrame:
    """A row per dataset left out. `gains` has a row per dataset, and a column per weighting and for `random`.

    With `best`, only that many weightings are fitted: those that gain most on the datasets kept. A tie for the
    last place goes by their order, but one that is cut so still ties with the favourite.
    """
    return pd.DataFrame([_fit_without(dataset, gains, best) for dataset in gains.index])


def _fit_without(dataset: str, gains: pd.DataFrame, best: int | None) -> dict[str, object]:
    kept, held_out = gains.drop(index=dataset).mean(), gains.loc[dataset]
    means = kept.drop(RANDOM).round(TIE_DECIMALS)
    fitted = means.nlargest(best or len(means)).index
    weights = _weights(fitted)
    model, own = (LinearRegression().fit(weights, each[fitted].to_numpy()) for each in (kept, held_out))
    predicted = model.predict(weights)
    favoured = _favoured(means, pd.Series(predicted, fitted).round(TIE_DECIMALS))
    # Along a line of weights, the fit is sound but A and B cannot be told apart.
    A, B, C, own_A, own_B = (
        (*model.coef_, model.intercept_, *own.coef_) if _span_a_plane(weights) else (np.nan,) * 5
    )
    return {
        "without": dataset,
        "r2": _r2(kept[fitted].to_numpy(), predicted),
        "chance_r2": model.rank_ / (len(fitted) - 1),  # the expected R² where gains are independent noise
        "A": A, "B": B, "C": C,
        "mean_gain": kept[fitted].mean(),
        "random_gain": kept[RANDOM],
        "chosen": favoured[0] if len(favoured) == 1 else f"tie of {len(favoured)}",
        "held_out_r2": _r2(held_out[fitted].to_numpy(), predicted),
        "held_out_gain": held_out[favoured].mean(),
        "held_out_random_gain": held_out[RANDOM],
        "held_out_A": own_A, "held_out_B": own_B,
    }  # fmt: skip


def _favoured(gains: pd.Series, predicted: pd.Series) -> list[str]:
    """The weightings that the fit puts first, and those that gained exactly as much as one of them."""
    first = predicted.index[predicted == predicted.max()]
    return list(gains.index[gains.isin(gains[first])])


def _weights(weightings: Sequence[str]) -> Floats:
    """(n, 2) w1 and w3."""
    return np.array([Weighting.parse(text).weights[::2] for text in weightings])


def _span_a_plane(weights: Floats) -> bool:
    return bool(np.linalg.matrix_rank(weights - weights[0]) == 2)


def _r2(actual: Floats, predicted: Floats) -> float:
    """NaN where every weighting gains the same. scikit-learn's would divide by rounding errors there."""
    if np.ptp(actual) < 10**-TIE_DECIMALS:
        return np.nan
    return float(1 - np.sum((actual - predicted) ** 2) / np.sum((actual - actual.mean()) ** 2))
