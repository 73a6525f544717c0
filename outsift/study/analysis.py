"""From the folds' results to every table of the study."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields

import pandas as pd

from outsift.config.study import RFOEX_DETECTORS, StudyConfig
from outsift.study import slides
from outsift.study.gains import gain_table, with_gains
from outsift.study.grid import CONSENSUS_AUTO, NONE, ORACLE, RANDOM, RANDOM_AUTO
from outsift.study.influence import influence_table
from outsift.study.ranking import rank_methods
from outsift.study.regression import BEST, best_gains, regressed_weightings, weight_regression
from outsift.study.weights import per_dataset, reference_weighting, weight_table


@dataclass(frozen=True)
class Tables:
    """Each is written as NAME.csv, and is empty where the study gives no such table.

    Leading columns (`noise`, `detector`, `features`, `metric`) tell apart the parts of one table. The weight and
    influence tables are in percent, as in the slides; all others hold shares.
    """

    folds: pd.DataFrame
    gains: pd.DataFrame
    weights_1: pd.DataFrame
    weights_2: pd.DataFrame
    weights_all: pd.DataFrame
    influence_top: pd.DataFrame
    influence_all: pd.DataFrame
    regression_all: pd.DataFrame
    regression_best_six: pd.DataFrame
    ranking: pd.DataFrame

    def filled(self) -> dict[str, pd.DataFrame]:
        """The tables that have rows, by name."""
        return {field.name: table for field in fields(self) if len(table := getattr(self, field.name))}


def analyse(folds: pd.DataFrame, influence: pd.DataFrame, config: StudyConfig, like_slides: bool) -> Tables:
    """`folds` holds `run_fold`'s rows under `noise`, `dataset` and `fold`; `influence`, each dataset's."""
    folds = with_gains(folds)
    regressed = folds[folds["dataset"].isin(slides.INFLUENCE)] if like_slides else folds
    first, second = (
        [each for each in columns if each in config.weightings] for columns in slides.WEIGHT_TABLES
    )
    return Tables(
        folds=folds,
        gains=_per(folds, ["noise"], gain_table),
        weights_1=_weights(folds, first if len(first) > 1 else [], config),
        weights_2=_weights(folds, second if len(second) > 1 and second != first else [], config),
        weights_all=_weights(folds, config.weightings, config),
        influence_top=_influence(influence, "top"),
        influence_all=_influence(influence, "all"),
        regression_all=_regression(regressed, config, None),
        regression_best_six=_regression(regressed, config, BEST),
        ranking=_per(folds, ["noise"], lambda part: _ranking(part, config)),
    )


def rfoex_detectors(config: StudyConfig) -> list[str]:
    """Those of the study's detectors that have factors and weightings."""
    return [name for name in config.detectors if name in RFOEX_DETECTORS]


def leading_rows(table: pd.DataFrame, config: StudyConfig) -> pd.DataFrame:
    """Without RF-OEX's other weightings: its best of many, chosen in hindsight, would be no fair rival."""
    return table[table["weighting"].isin(["", reference_weighting(config.weightings)])]


def _weights(folds: pd.DataFrame, weightings: list[str], config: StudyConfig) -> pd.DataFrame:
    detectors = rfoex_detectors(config) if weightings else []
    return _per_detector(folds, detectors, lambda part, detector: weight_table(part, detector, weightings))


def _influence(measured: pd.DataFrame, rows: str) -> pd.DataFrame:
    if measured.empty:
        return pd.DataFrame()
    return _per(measured[measured["rows"] == rows], ["detector", "features"], influence_table)


def _regression(folds: pd.DataFrame, config: StudyConfig, best: int | None) -> pd.DataFrame:
    weightings = regressed_weightings(config.weightings)
    possible = len(weightings) > (best or 0) and folds["dataset"].nunique() > 1

    def regress(part: pd.DataFrame, detector: str) -> pd.DataFrame:
        names = {f"{detector} {weighting}": weighting for weighting in weightings}
        return weight_regression(best_gains(part)[[*names, RANDOM]].rename(columns=names), best)

    return _per_detector(folds, rfoex_detectors(config) if possible else [], regress)


def _ranking(folds: pd.DataFrame, config: StudyConfig) -> pd.DataFrame:
    rivals = leading_rows(folds, config)
    # consensus-auto ranks the rows as consensus does, and no removal ranks none.
    left_out = {"accuracy": [ORACLE], "average_precision": [ORACLE, NONE, CONSENSUS_AUTO, RANDOM_AUTO]}
    scores = {
        metric: per_dataset(rivals, metric).drop(columns=methods, errors="ignore").dropna()
        for metric, methods in left_out.items()
    }
    return stacked(
        ({"metric": name}, rank_methods(each)) for name, each in scores.items() if min(each.shape) > 1
    )


def _per_detector(
    folds: pd.DataFrame, detectors: list[str], make: Callable[[pd.DataFrame, str], pd.DataFrame]
) -> pd.DataFrame:
    return _per(
        folds, ["noise"], lambda part: stacked(({"detector": name}, make(part, name)) for name in detectors)
    )


def _per(frame: pd.DataFrame, keys: list[str], make: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    groups = frame.groupby(keys, sort=False)
    return stacked((dict(zip(keys, values, strict=True)), make(part)) for values, part in groups)


def stacked(parts: Iterable[tuple[Mapping[str, object], pd.DataFrame]]) -> pd.DataFrame:
    """The tables one under the other, each with its keys as leading columns."""
    tables = [table.assign(**keys)[[*keys, *table]] for keys, table in parts if len(table)]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
