"""What `outsift.audit` returns, and what `clean` writes."""

from dataclasses import replace
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from outsift.config.clean import CleanConfig
from outsift.config.values import parse_share
from outsift.errors import InputError, TooManyFlaggedError
from outsift.evaluation.verdict import Evaluation, Verdict
from outsift.files import check_out, results_folder
from outsift.loop.review import Review
from outsift.pipeline import Outcome
from outsift.report.summary import Summary, summarise
from outsift.report.wording import headline


class Audit:
    """A table's suspect rows, the reasons, and whether removing them helps. A notebook shows it as the report.

    Once `review` has been called, all of it follows the answers.
    """

    def __init__(self, outcome: Outcome, summary: Summary, frame: Any = None) -> None:
        """`frame` is the caller's own table, if it came as one."""
        self._outcome, self._summary, self.frame = outcome, summary, frame
        self._review: Review | None = None

    @property
    def outcome(self) -> Outcome:
        self._follow_answers()
        return self._outcome

    @property
    def summary(self) -> Summary:
        self._follow_answers()
        return self._summary

    def _follow_answers(self) -> None:
        if self._review and self._review.decisions.digest != self._outcome.given.reviewed.matched.digest:
            self._outcome = self._review.applied()
            self._summary = summarise(self._outcome)

    @property
    def rows(self) -> pd.DataFrame:
        """The columns of rows.parquet, on the table's index."""
        rows, index = self.outcome.findings.rows, self.outcome.given.dataset.index
        rows = rows.copy(deep=False) if index is None else rows.set_axis(index)
        rows.attrs = {"columns": dict(self.summary.columns), "notes": list(self.notes)}
        return rows

    @property
    def cells(self) -> pd.DataFrame:
        """The columns of cells.parquet: one row per suspect cell, the surest first."""
        return self.outcome.findings.cells.copy(deep=False)

    @property
    def cleaned(self) -> Any:
        """The rows that stay, with a reviewer's labels, in the type of table that was given."""
        table, findings = self.outcome.given.dataset, self.outcome.findings
        kept = np.flatnonzero(~findings.rows["removed"])
        if not findings.relabels:
            return _take(self._table, kept)
        donors = np.arange(len(table.labels))
        for row, label in findings.relabels.items():
            donors[row] = np.argmax(table.labels == label)
        place = list(table.columns).index(table.target)
        return _with_column(_take(self._table, kept), _take(self._table, donors[kept]), place)

    @property
    def removed(self) -> Any:
        """The rows that go."""
        return _take(self._table, self.outcome.findings.where("removed"))

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences about the table as a whole."""
        return self.summary.notes

    @property
    def verdict(self) -> Verdict:
        return self.summary.verdict

    @property
    def evaluation(self) -> Evaluation:
        """The gains behind the verdict."""
        return self.summary.evaluation

    def review(self, file: str | PathLike[str] | None = None, *, background: bool = False) -> Review:
        """Decide on rows one by one, with a detector that learns from each answer.

        A source's answers go to its decisions file. Those on a table in memory go to `file`, or to the decisions file
        that `audit` was given; with neither, they last as long as this result does, and `save` writes them.
        """
        if file is not None and self._outcome.config.source:
            raise InputError(
                "A source has its own decisions file. Leave out `file`, which is for a table in memory."
            )
        if self._review is None or file is not None:
            self._review = Review(self.outcome, _own_file(self._outcome.config, file), background=background)
        self._review.background |= background
        return self._review

    def save(self, folder: str | PathLike[str] = "", *, own_folder: bool = False) -> Path:
        """Write what `clean` writes, and return where. `folder` is treated as `clean` treats `out`."""
        from outsift.report.results import write_results  # loads the templates and the sheet's writer

        outcome = self.outcome
        check_out(str(folder))
        outcome.given.reviewed.store()  # first, because the results say that the decisions are stored
        with results_folder(str(folder), self.summary.name, own_folder) as draft:
            summary = replace(self.summary, folder=str(draft.final))
            write_results(draft.path, outcome.given, outcome.reference.rows, outcome.findings, summary)
        return draft.path

    @property
    def _table(self) -> Any:
        return self.outcome.given.table.frame if self.frame is None else self.frame

    def __repr__(self) -> str:
        return f"<Audit of {self.summary.name}: {headline(self.summary)}>"

    def _repr_html_(self) -> str:
        """In a frame of its own, so that the page's style and scripts leave the notebook alone."""
        from outsift.report.page import report_page

        outcome = self.outcome
        page = report_page(outcome.given, outcome.reference.rows, outcome.findings, self.summary)
        return (
            f'<iframe title="outsift report" sandbox="allow-scripts" srcdoc="{escape(page)}" '
            'style="width: 100%; height: 44rem; border: 0"></iframe>'
        )


def check_share_flagged(summary: Summary, limit: str, folder: Path | None) -> None:
    """Raise if the run flagged more than `fail_above` allows."""
    if limit and summary.n_alarming > round(parse_share(limit) * summary.n_rows, 9):
        raise TooManyFlaggedError(
            f"{summary.n_alarming:,} of {summary.n_rows:,} rows ({summary.n_alarming / summary.n_rows:.1%}) are "
            f"flagged, which is over the limit of {limit}." + f" The results are in {folder}." * bool(folder),
            folder,
        )


def _own_file(config: CleanConfig, file: str | PathLike[str] | None) -> Path | None:
    path = Path(config.decisions if file is None else file).expanduser().absolute()
    if path.suffix.lower() == ".json":
        return path
    if file is not None:
        raise InputError(f"file is {str(file)!r}. Give a name that ends in .json.")
    return None


def _take(table: Any, rows: Any) -> Any:
    return table.take(rows) if hasattr(table, "take") else table[rows]  # pandas and Arrow; polars


def _with_column(table: Any, donor: Any, place: int) -> Any:
    """`table`, with its column at `place` taken from `donor`."""
    if isinstance(table, pd.DataFrame):
        table.isetitem(place, donor.iloc[:, place].array)
        return table
    if hasattr(table, "set_column"):
        return table.set_column(place, donor.schema.field(place), donor.column(place))
    return table.replace_column(place, donor.to_series(place))
