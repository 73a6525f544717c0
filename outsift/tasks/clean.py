"""The steps of `clean` that compute."""

from outsift.arrays import Bools
from outsift.cleaning import scoring
from outsift.cleaning.explaining.reasons import Explainer, with_reasons
from outsift.cleaning.findings import Findings, flag_rows
from outsift.cleaning.labelled import Labelled
from outsift.cleaning.loading import Loaded, load_input
from outsift.config.clean import CleanConfig
from outsift.data.dataset import Dataset
from outsift.detectors.factors import Factors, outlier_factors
from outsift.detectors.proximity import Proximities
from outsift.evaluation.folds import Fold
from outsift.evaluation.retraining import retrain_fold
from outsift.learners.catalog import make_classifier
from outsift.learners.forest import RandomForest
from outsift.tasks.step import step
from outsift.threads import one_thread


@step("load")
def load(config: CleanConfig) -> tuple[Loaded, Labelled]:
    loaded = load_input(config)
    return loaded, Labelled.of(loaded.dataset)


@step("compute proximities")
def compute_proximities(data: Labelled, config: CleanConfig) -> tuple[RandomForest, Proximities]:
    return scoring.fit_proximities(data, config)


@step("compute outlier factors")
def compute_factors(data: Labelled, proximities: Proximities) -> Factors:
    return outlier_factors(proximities, data.labels)


@step("score rows")
def score_rows(data: Labelled, factors: Factors, config: CleanConfig) -> scoring.Scores:
    return scoring.score_rows(data, config, factors)


@step("remove")
def remove(
    dataset: Dataset, data: Labelled, scores: scoring.Scores, factors: Factors, config: CleanConfig
) -> Findings:
    return flag_rows(dataset, data, scores, factors, config)


@step("explain")
def explain(
    dataset: Dataset, data: Labelled, forest: RandomForest, proximities: Proximities, findings: Findings
) -> Findings:
    return with_reasons(findings, Explainer(dataset, data, forest, proximities))


@step("retrain")
def retrain(data: Labelled, fold: Fold, config: CleanConfig) -> Bools:
    classifiers = {name: make_classifier(name, config.seed) for name in config.classifiers}
    with one_thread():
        return retrain_fold(data, fold, config, classifiers)
