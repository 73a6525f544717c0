"""Retraining once more, on the cleaned table."""

import numpy as np

from outsift.data.labelled_rows import LabelledRows
from outsift.data.prepared import PreparedTable
from outsift.evaluation.folds import stratified_sample
from outsift.evaluation.verdict import MEAN, Evaluation
from outsift.findings.flags import Findings
from outsift.learners.catalog import make_classifier, make_regressor
from outsift.learners.row_model import RowModel

MAX_ROWS = 100_000


def best_classifier(evaluation: Evaluation) -> str:
    """The one with the best value of the deciding metric after cleaning; of equals, the first named."""
    names = dict.fromkeys(gain.classifier for gain in evaluation.gains if gain.classifier != MEAN)
    sign = -1 if evaluation.gain().is_error else 1
    return max(names, key=lambda name: sign * evaluation.gain(classifier=name).value)


def train_final(
    name: str, dataset: PreparedTable, data: LabelledRows, findings: Findings, seed: int
) -> tuple[RowModel, int]:
    """The model, and the number of rows that it learnt from: those kept, with a reviewer's labels."""
    labels = findings.relabelled(dataset.labels)[data.positions]
    kept = np.flatnonzero(~findings.rows["removed"].to_numpy()[data.positions])
    if len(kept) > MAX_ROWS:
        kept = kept[stratified_sample(data.target.strata(labels[kept]), None, MAX_ROWS, seed)]
    make = make_regressor if dataset.kind.task == "numbers" else make_classifier
    model = make(name, seed).fit(data.X.take(kept), labels[kept])
    return RowModel(dataset.spec, model, dataset.classes), len(kept)
