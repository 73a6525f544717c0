"""The steps of cleaning, in their order. The flow runs them as Prefect tasks, and Python as plain calls."""

from dataclasses import dataclass

from outsift.blas import serial_blas
from outsift.config.clean import CleanConfig
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors import RFOEX
from outsift.detectors.rfoex.factors import Factors
from outsift.evaluation.models import make_models
from outsift.evaluation.plan import plan_folds
from outsift.evaluation.retraining import ARMS, Models, retrain_fold
from outsift.evaluation.verdict import Evaluation, read_verdict
from outsift.explain.base import Explainer, with_reasons
from outsift.explain.reasons import ClassExplainer
from outsift.findings.flags import Findings, flag_rows
from outsift.findings.patterns import Patterns, find_patterns
from outsift.findings.reference import Reference, make_detector
from outsift.inputs import RunInput
from outsift.review.decisions import decide
from outsift.review.learning.teaching import open_conflicts, taught
from outsift.steps import PLAIN_CALLS, Steps

_VETO = "Removing these rows hurt, so none was removed automatically. The flags remain for review."


@dataclass(frozen=True)
class Outcome:
    """All that one run has worked out. Nothing of it has been written yet."""

    given: RunInput
    config: CleanConfig
    models: Models | None
    unreviewed: Reference  # fitted to the labels as they were given
    reference: Reference  # with what the decisions have taught it
    rfoex: RFOEX  # gives every run its proximities and factors, whichever detector scores the rows
    factors: Factors
    patterns: Patterns
    explainer: Explainer
    flags: Findings  # before the reasons, the verdict's veto and the decisions on single rows
    findings: Findings
    evaluation: Evaluation


def run_pipeline(
    given: RunInput,
    config: CleanConfig,
    step: Steps = PLAIN_CALLS,
    models: Models | None = None,
    earlier: Outcome | None = None,
) -> Outcome:
    """Score, flag and explain the rows, and test their removal. `models` replace the classifiers in `config`.

    `earlier` is an outcome for the same table and settings with other decisions, whose fits still hold.
    """
    table, decisions = given.dataset, given.reviewed.matched
    rfoex, factors, first, patterns = (
        (earlier.rfoex, earlier.factors, earlier.unreviewed, earlier.patterns)
        if earlier
        else _fit(given, config, step)
    )
    reference = (
        step("learn from decisions", taught, first, table, decisions, config) if decisions.actions else first
    )
    flags = step(
        "remove",
        lambda: flag_rows(
            table,
            reference,
            factors,
            config,
            open_conflicts(table, first, decisions),
            patterns,
            decisions.actions,
        ),
    )
    explainer = ClassExplainer(table, first.rows, rfoex.forest_, rfoex.proximities_, first.scores.weak)
    findings = step("explain", with_reasons, flags, explainer)
    if earlier and earlier.config == config and earlier.reference.removes == reference.removes:
        evaluation = earlier.evaluation
    else:
        evaluation = evaluate(given, reference, config, step, models)
    if evaluation.verdict == "hurts" and config.remove == "auto":  # a rate that the user typed stands
        findings = findings.keeping_all(_VETO)
    findings = decide(findings, decisions, table)
    return Outcome(
        given,
        config,
        models,
        first,
        reference,
        rfoex,
        factors,
        patterns,
        explainer,
        flags,
        findings,
        evaluation,
    )


def _fit(given: RunInput, config: CleanConfig, step: Steps) -> tuple[RFOEX, Factors, Reference, Patterns]:
    table = given.dataset
    rows, detector = LabelledRows.of(table), make_detector(config)
    rfoex = detector if isinstance(detector, RFOEX) else RFOEX("leaf", random_state=config.seed)
    step("compute proximities", rfoex.fit_proximities, rows.X, rows.labels, rows.groups)
    factors = step("compute outlier factors", rfoex.fit_factors)
    reference = step("score rows", Reference.fit, rows, config, rfoex if rfoex is detector else None)
    found = step("find patterns", find_patterns, table, given.table.frame, reference, rfoex.forest_, config)
    return rfoex, factors, *found


def evaluate(
    given: RunInput, reference: Reference, config: CleanConfig, step: Steps, models: Models | None
) -> Evaluation:
    """The verdict: in each fold, fit a reference to the training rows, remove what it picks, and retrain.

    No fold sees a decision, so none can leak into its test rows. Decisions only settle whether any row goes.
    """
    if not config.evaluate:
        return Evaluation("not_evaluated", "Not evaluated, as asked: no classifier was retrained.")
    models = models or make_models(config.classifiers, given.table.frame, given.dataset, config.seed)
    plan = plan_folds(reference.rows, config, config.seed)
    # Whether labels can be wrong is settled once, on all rows, as the columns' roles are.
    options = config.model_copy(update={"labels": "judged"}) if reference.removes else None
    with serial_blas():  # the folds fill the cores already
        results = step.each(
            "retrain", lambda fold: retrain_fold(plan.rows, fold, options, models), plan.folds
        )
    arms = ARMS[1:] if reference.scores.has_chances else ARMS[1:-1]  # only chances come with suggestions
    return read_verdict(plan, results, list(models), config.metric, arms)
