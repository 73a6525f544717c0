"""The steps of cleaning, in their order. The flow runs them as Prefect tasks, and Python as plain calls."""

from dataclasses import dataclass

from outsift.blas import serial_blas
from outsift.config.clean import CleanConfig
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors import RFOEX
from outsift.evaluation.retraining import Classifiers, retrain_fold
from outsift.evaluation.verdict import Evaluation, plan_folds, read_verdict, veto
from outsift.explain.reasons import Explainer, with_reasons
from outsift.findings.flags import Findings, flag_rows
from outsift.findings.reference import Reference, make_detector
from outsift.inputs import RunInput
from outsift.learners.catalog import make_classifier
from outsift.review.decisions import decide
from outsift.steps import PLAIN_CALLS, Steps


@dataclass(frozen=True)
class Outcome:
    """All that one run has worked out. Nothing of it has been written yet."""

    given: RunInput
    config: CleanConfig
    reference: Reference
    rfoex: RFOEX  # gives every run its proximities and factors, whichever detector scores the rows
    explainer: Explainer
    flags: Findings  # before the reasons, the verdict's veto and a reviewer's decisions
    findings: Findings
    evaluation: Evaluation


def run_pipeline(
    given: RunInput, config: CleanConfig, step: Steps = PLAIN_CALLS, classifiers: Classifiers | None = None
) -> Outcome:
    """Score, flag and explain the rows, and test their removal. `classifiers` replace those that `config` names."""
    table, detector = given.dataset, make_detector(config)
    rows = LabelledRows.of(table)
    rfoex = detector if isinstance(detector, RFOEX) else RFOEX("leaf", random_state=config.seed)
    step("compute proximities", rfoex.fit_proximities, rows.X, rows.labels, rows.groups)
    factors = step("compute outlier factors", rfoex.fit_factors)
    reference = step("score rows", Reference.fit, rows, config, rfoex if rfoex is detector else None)
    flags = step("remove", flag_rows, table, reference, factors, config)
    explainer = Explainer(table, rows, rfoex.forest_, rfoex.proximities_)
    findings = step("explain", with_reasons, flags, explainer)
    evaluation = evaluate(rows, config, step, classifiers)
    findings = decide(veto(findings, evaluation, config), given.reviewed.matched, table)
    return Outcome(given, config, reference, rfoex, explainer, flags, findings, evaluation)


def evaluate(
    rows: LabelledRows, config: CleanConfig, step: Steps = PLAIN_CALLS, classifiers: Classifiers | None = None
) -> Evaluation:
    """The verdict: in each fold, fit a reference to the training rows, remove what it picks, and retrain."""
    if not config.evaluate:
        return Evaluation("not_evaluated", "Not evaluated, as asked: no classifier was retrained.")
    models = classifiers or {name: make_classifier(name, config.seed) for name in config.classifiers}
    plan = plan_folds(rows, config, config.seed)
    with serial_blas():  # the folds fill the cores already
        results = step.each("retrain", lambda fold: retrain_fold(plan.data, fold, config, models), plan.folds)
    return read_verdict(plan, results, list(models), config)
