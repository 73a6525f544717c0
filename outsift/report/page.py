"""report.html: a run's outcome on one offline page, of bounded size."""

from typing import Any

import pandas as pd

from outsift.explain.base import NEAREST
from outsift.findings.flags import Findings
from outsift.inputs import RunInput
from outsift.pipeline import Outcome, Tested
from outsift.report import number_plots, plots, wording
from outsift.report.advice import advice
from outsift.report.html import render
from outsift.report.listing import cell_listing, decided_listing, listing, telling_columns
from outsift.report.summary import Summary

MAX_ROWS = 300
_MAX_DECIDED = 2000
_MAX_TEST_ROWS = 50
_MAX_CELLS = 30  # per row
_MAX_ENTRIES = 200  # in each other table


def report_page(outcome: Outcome, summary: Summary, listed: tuple[RunInput, Findings] | None = None) -> str:
    """The page. It shows no server's address, which can hold a password.

    Where `outcome` is a sample's, `listed` has the rows to show.
    """
    loaded, findings = listed or (outcome.given, outcome.findings)
    table, dataset = loaded.table, loaded.dataset
    columns = telling_columns(dataset, _MAX_CELLS)
    return render(
        "report.html",
        summary=summary,
        words=wording,
        nearest=NEAREST,
        limit=_MAX_ENTRIES,
        advice=advice(summary),
        gains=plots.gain_plot(summary.evaluation)
        if summary.evaluation.gains and summary.evaluation.removes_rows
        else None,
        histogram=plots.histogram(outcome.findings, outcome.reference.rows.positions),
        **_of_the_target(outcome, summary),
        cells=cell_listing(dataset, findings, MAX_ROWS),
        listed=listing(table, dataset, findings, MAX_ROWS, columns),
        test=outcome.test and _of_the_test_table(outcome.test),
        has_ids=dataset.ids is not None,
        decided=decided_listing(table, dataset, findings, _MAX_DECIDED),
        decisions=findings.decided,
        new_labels={row: dataset.kind.text(label) for row, label in findings.relabels.items()},
        lapsed=loaded.reviewed.matched.lapsed,
        columns=sorted(
            outcome.given.dataset.columns.items(),
            key=lambda pair: (pair[1].role == "feature", not pair[1].why),
        ),
    )


def _of_the_target(outcome: Outcome, summary: Summary) -> dict[str, Any]:
    dataset, data, findings = outcome.given.dataset, outcome.reference.rows, outcome.findings
    seed = summary.settings["seed"]
    if summary.task == "numbers":
        return {
            "spread": number_plots.spread(dataset, findings),
            "scatter": number_plots.scatter(dataset, data, findings, seed),
        }
    if summary.task == "none":
        return {}
    return {
        "classes": sorted(summary.classes.items(), key=lambda pair: -pair[1].removed / max(pair[1].rows, 1)),
        "confusions": plots.confusions(dataset, findings),
        "map": None if outcome.given.batch else plots.proximity_map(dataset, data, findings, seed),
    }


def _of_the_test_table(tested: Tested) -> dict[str, Any]:
    given = tested.outcome.given
    return {
        "listed": listing(given.table, given.dataset, tested.outcome.findings, _MAX_TEST_ROWS, []),
        "shared": tested.shared.head(_MAX_ENTRIES).astype(object).where(pd.notna, "").to_dict("records"),
    }
