"""`clean` from its source to its files, by the functions that the flow calls, without the cost of a server."""

from functools import partial

import pandas as pd

from outsift.cleaning.explaining.reasons import Explainer, with_reasons
from outsift.cleaning.findings import flag_rows
from outsift.cleaning.labelled import Labelled
from outsift.cleaning.loading import load_input
from outsift.cleaning.review.decisions import decide
from outsift.cleaning.scoring import fit_proximities, score_rows
from outsift.config.clean import CleanConfig
from outsift.detectors.factors import outlier_factors
from outsift.evaluation.verdict import Evaluation, veto
from outsift.report.results import write_results
from outsift.report.summary import summarise

NOT_EVALUATED = Evaluation("not_evaluated", "Not evaluated, as asked.")

read_excel = partial(pd.read_excel, engine="openpyxl")


def clean(source, folder, evaluation=NOT_EVALUATED, **settings):
    """Write the results into `folder`, and return the findings and the summary."""
    config = CleanConfig.checked(source=str(source), **settings)
    loaded = load_input(config)
    data = Labelled.of(loaded.dataset)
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
