"""The steps of `clean` that compute."""

from outsift.arrays import Bools
from outsift.config.clean import CleanConfig
from outsift.data.labelled_rows import LabelledRows
from outsift.data.prepared import PreparedTable
from outsift.detectors import registry as scoring
from outsift.detectors.rfoex.factors import Factors, outlier_factors
from outsift.detectors.rfoex.proximity import Proximities
from outsift.evaluation.folds import Fold
from outsift.evaluation.retraining import retrain_fold
from outsift.explain.reasons import Explainer, with_reasons
from outsift.findings.flags import Findings, flag_rows
from outsift.inputs import RunInput, load_input
from outsift.learners.catalog import make_classifier
from outsift.learners.forest import RandomForest
from outsift.tasks.step import step
from outsift.threads import one_thread


@step("load")
def load(config: CleanConfig) -> tuple[RunInput, LabelledRows]:
    loaded = load_input(config)
    return loaded, LabelledRows.of(loaded.dataset)


@step("compute proximities")
def compute_proximities(data: LabelledRows, config: CleanConfig) -> tuple[RandomForest, Proximities]:
    return scoring.fit_proximities(data, config)


@step("compute outlier factors")
def compute_factors(data: LabelledRows, proximities: Proximities) -> Factors:
    return outlier_factors(proximities, data.labels)


@step("score rows")
def score_rows(data: LabelledRows, factors: Factors, config: CleanConfig) -> scoring.Scores:
    return scoring.score_rows(data, config, factors)


@step("remove")
def remove(
    dataset: PreparedTable, data: LabelledRows, scores: scoring.Scores, factors: Factors, config: CleanConfig
) -> Findings:
    return flag_rows(dataset, data, scores, factors, config)


@step("explain")
def explain(
    dataset: PreparedTable,
    data: LabelledRows,
    forest: RandomForest,
    proximities: Proximities,
    findings: Findings,
) -> Findings:
    return with_reasons(findings, Explainer(dataset, data, forest, proximities))


@step("retrain")
def retrain(data: LabelledRows, fold: Fold, config: CleanConfig) -> Bools:
    classifiers = {name: make_classifier(name, config.seed) for name in config.classifiers}
    with one_thread():
        return retrain_fold(data, fold, config, classifiers)
