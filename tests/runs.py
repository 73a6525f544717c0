"""`clean` from its source to its files, by the functions that the flow calls, without the cost of a server."""

from functools import partial

import pandas as pd

from outsift.config.clean import CleanConfig
from outsift.data.labelled_rows import LabelledRows
from outsift.detectors.registry import fit_proximities, score_rows
from outsift.detectors.rfoex.factors import outlier_factors
from outsift.evaluation.verdict import Evaluation, veto
from outsift.explain.reasons import Explainer, with_reasons
from outsift.findings.flags import flag_rows
from outsift.inputs import load_input
from outsift.report.results import write_results
from outsift.report.summary import summarise
from outsift.review.decisions import decide

NOT_EVALUATED = Evaluation("not_evaluated", "Not evaluated, as asked.")

read_excel = partial(pd.read_excel, engine="openpyxl")


def clean(source, folder, evaluation=NOT_EVALUATED, **settings):
    """Write the results into `folder`, and return the findings and the summary."""
    config = CleanConfig.checked(source=str(source), **settings)
    loaded = load_input(config)
    data = LabelledRows.of(loaded.dataset)
    forest, proximities = fit_proximities(data, config)
    factors = outlier_factors(proximities, data.labels)
    findings = flag_rows(loaded.dataset, data, score_rows(data, config, factors), factors, config)
    findings = with_reasons(findings, Explainer(loaded.dataset, data, forest, proximities))
    findings = decide(veto(findings, evaluation, config), loaded.reviewed.matched, loaded.dataset)
    summary = summarise(loaded, findings, evaluation, factors.estimated, config)
    folder.mkdir(parents=True)
    write_results(folder, loaded, data, findings, summary)
    loaded.reviewed.store()
    return findings, summary
