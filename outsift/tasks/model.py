"""The step of `clean` that retrains the best classifier and logs it."""

from outsift.data.labelled_rows import LabelledRows
from outsift.evaluation.final_model import best_classifier, train_final
from outsift.evaluation.verdict import Evaluation
from outsift.findings.flags import Findings
from outsift.inputs import RunInput
from outsift.tasks.step import step
from outsift.tracking.model import log_model
from outsift.tracking.run import Run


@step("retrain and log the model")
def retrain_and_log(
    run: Run, loaded: RunInput, data: LabelledRows, findings: Findings, evaluation: Evaluation, seed: int
) -> None:
    name = best_classifier(evaluation)
    model, n_rows = train_final(name, loaded.table, loaded.dataset, data, findings, seed)
    log_model(run, model, name, n_rows)
