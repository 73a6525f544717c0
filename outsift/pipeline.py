"""The steps of cleaning, in their order. The flow runs them as Prefect tasks, and Python as plain calls."""

from dataclasses import dataclass

from outsift.blas import serial_blas
from outsift.config.clean import CleanConfig
from outsift.evaluation.models import make_models
from outsift.evaluation.plan import plan_folds
from outsift.evaluation.retraining import ARMS, Models, retrain_fold
from outsift.evaluation.verdict import Evaluation, read_verdict
from outsift.explain.base import Explainer, with_reasons
from outsift.findings.flags import Checks, Findings, flag_rows
from outsift.findings.patterns import Patterns
from outsift.findings.reference import Reference
from outsift.fitting import Fitted, fit_table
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
    fitted: Fitted
    reference: Reference  # with what the decisions have taught it
    flags: Findings  # before the reasons, the verdict's veto and the decisions on single rows
    findings: Findings
    evaluation: Evaluation

    @property
    def unreviewed(self) -> Reference:
        return self.fitted.reference

    @property
    def patterns(self) -> Patterns:
        return self.fitted.patterns

    @property
    def explainer(self) -> Explainer:
        return self.fitted.explainer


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
    fitted = earlier.fitted if earlier else fit_table(given.table, table, config, step)
    first = fitted.reference
    reference = (
        step("learn from decisions", taught, first, table, decisions, config, fitted.cells)
        if decisions.actions
        else first
    )
    checks = Checks(open_conflicts(table, first, decisions), fitted.patterns, fitted.cells, fitted.notes)
    flags = step("remove", flag_rows, table, reference, fitted.factors, config, checks, decisions.actions)
    findings = step("explain", with_reasons, flags, fitted.explainer)
    if earlier and earlier.config == config and earlier.reference.removes == reference.removes:
        evaluation = earlier.evaluation
    else:
        evaluation = evaluate(given, reference, config, step, models)
    if evaluation.verdict == "hurts" and config.remove == "auto":  # a rate that the user typed stands
        findings = findings.keeping_all(_VETO)
    findings = decide(findings, decisions, table)
    return Outcome(given, config, models, fitted, reference, flags, findings, evaluation)


def evaluate(
    given: RunInput, reference: Reference, config: CleanConfig, step: Steps, models: Models | None
) -> Evaluation:
    """The verdict: in each fold, fit a reference to the training rows, remove what it picks, and retrain.

    No fold sees a decision, so none can leak into its test rows. Decisions only settle whether any row goes.
    """
    if reference.rows.target.task == "none":
        return Evaluation("not_evaluated", "Without a target there is nothing to retrain, and so no verdict.")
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
