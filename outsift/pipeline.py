"""The steps of cleaning, in their order. The flow runs them as Prefect tasks, and Python as plain calls."""

from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from outsift.batches.baseline import Baseline
from outsift.batches.growing import baseline_of
from outsift.batches.held_out import shared_rows, training_and_test
from outsift.blas import serial_blas
from outsift.config.clean import CleanConfig
from outsift.data.labelled_rows import LabelledRows
from outsift.evaluation.plan import plan_folds, plan_test
from outsift.evaluation.retraining import ARMS, Models, retrain_fold
from outsift.evaluation.verdict import Evaluation, read_verdict
from outsift.explain.base import with_reasons
from outsift.findings.first_look import first_look
from outsift.findings.flags import Checks, Findings, flag_rows, with_guesses
from outsift.findings.reference import Reference
from outsift.fitting import Fitted, fit_table
from outsift.garbage import collecting_rarely
from outsift.inputs import RunInput, TestInput, load_batch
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
    test: "Tested | None" = None

    @cached_property
    def baseline(self) -> Baseline:
        """What later rows can be judged against."""
        given, labels = self.given, self.reference.labels
        return baseline_of(
            given.table,
            given.dataset,
            self.findings,
            labels,
            given.batch,
            given.attached,
            self.fitted.has_moved,
        )


@dataclass(frozen=True)
class Tested:
    """A test table, judged against the cleaned training table."""

    outcome: Outcome
    shared: pd.DataFrame  # the columns of shared_rows.csv


@collecting_rarely()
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
    fitted = earlier.fitted if earlier else _fit(given, config, step)
    outcome = finish(given, config, fitted, step, models, earlier)
    return (
        replace(outcome, test=step("check the test table", _test, outcome, given.test))
        if given.test
        else outcome
    )


@collecting_rarely()
def finish(
    given: RunInput,
    config: CleanConfig,
    fitted: Fitted,
    step: Steps = PLAIN_CALLS,
    models: Models | None = None,
    earlier: Outcome | None = None,
) -> Outcome:
    """All that follows the scores: the flags, the reasons, the verdict and the decisions."""
    table, decisions = given.dataset, given.reviewed.matched
    first = fitted.reference
    reference = (
        step("learn from decisions", taught, first, table, decisions, config, fitted.cells)
        if decisions.actions
        else first
    )
    checks = Checks(open_conflicts(table, first, decisions), fitted.patterns, fitted.cells, fitted.notes)
    flags = step("remove", flag_rows, table, reference, fitted.factors, config, checks, decisions.actions)
    flags = with_guesses(flags, fitted.guesses)
    findings = step("explain", with_reasons, flags, fitted.explainer)
    if earlier and earlier.config == config and earlier.reference.removes == reference.removes:
        evaluation = earlier.evaluation
    else:
        if config.evaluate and table.target and not given.batch:
            step.found(*first_look(findings, table, decisions.actions))
        evaluation = evaluate(given, reference, config, step, models)
    if evaluation.verdict == "hurts" and config.remove == "auto":  # a rate that the user typed stands
        findings = findings.keeping_all(_VETO)
    findings = decide(findings, decisions, table)
    return Outcome(given, config, models, fitted, reference, flags, findings, evaluation)


def _fit(given: RunInput, config: CleanConfig, step: Steps) -> Fitted:
    if given.batch is None:
        return fit_table(given.table, given.dataset, config, step)
    from outsift.batches.yardstick import Yardstick

    yardstick = Yardstick.fit(given.batch.usable, bool(given.dataset.target), config, step)
    return replace(yardstick, learns_from_batch=True).judge(
        given.table, given.dataset, given.batch, config.labels == "auto" and not config.rate, step
    )


def _test(trained: Outcome, test: TestInput) -> Tested:
    """None of its rows goes: a test table without its hard rows would flatter every model."""
    own = {"source": trained.config.test, "remove": "none"}
    config = trained.config.model_copy(
        update=own | dict.fromkeys(("test", "decisions", "sheet", "query"), "")
    )
    given = load_batch(config, trained.baseline, test.frame, table=test.table)
    return Tested(
        run_pipeline(given, config),
        shared_rows(trained.given.dataset, replace(test.dataset, index=given.dataset.index)),
    )


def evaluate(
    given: RunInput, reference: Reference, config: CleanConfig, step: Steps, models: Models | None
) -> Evaluation:
    """The verdict: in each fold, fit a reference to the training rows, remove what it picks, and retrain.

    No fold sees a decision, so none can leak into its test rows. Decisions only settle whether any row goes.
    """
    if reference.rows.target.task == "none":
        return Evaluation("not_evaluated", "Without a target there is nothing to retrain, and so no verdict.")
    if given.batch:
        return Evaluation(
            "not_evaluated", "Not evaluated: new rows are judged against their reference, and train no model."
        )
    if given.dataset.spec.schema.only_predictions:
        return Evaluation(
            "not_evaluated", "Not evaluated: the table has no column to retrain on but the predictions."
        )
    if not config.evaluate:
        return Evaluation("not_evaluated", "Not evaluated, as asked: no classifier was retrained.")
    from outsift.evaluation.models import make_models  # loads scikit-learn

    models = models or make_models(config.classifiers, given.table.frame, given.dataset, config.seed)
    if given.test:
        rows = LabelledRows.of(training_and_test(given.dataset, given.test.dataset))
        plan = plan_test(rows, rows.positions >= len(given.dataset.labels), config, config.seed)
    else:
        plan = plan_folds(reference.rows, config, config.seed)
    # Whether labels can be wrong is settled once, on all rows, as the columns' roles are.
    options = config.model_copy(update={"labels": "judged"}) if reference.removes else None
    with serial_blas():  # the folds fill the cores already
        results = step.each(
            "retrain", lambda fold: retrain_fold(plan.rows, fold, options, models), plan.folds
        )
    arms = ARMS[1:] if reference.scores.has_chances else ARMS[1:-1]  # only chances come with suggestions
    metric = next(iter(plan.rows.target.metrics)) if config.metric == "auto" else config.metric
    return read_verdict(plan, results, list(models), metric, arms)
