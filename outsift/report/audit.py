"""What `outsift.audit` returns, and what `clean` writes."""

from dataclasses import replace
from html import escape
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from outsift.arrays import Array
from outsift.config.clean import AuditConfig, CleanConfig, DetectOptions
from outsift.data.text.attached import Attached
from outsift.errors import InputError
from outsift.evaluation.verdict import Evaluation, Verdict
from outsift.files import check_out, results_folder
from outsift.garbage import collecting_rarely
from outsift.inputs import load_batch
from outsift.pipeline import Outcome, run_pipeline
from outsift.report.limits import conclude
from outsift.report.summary import Summary, summarise
from outsift.report.wording import headline
from outsift.review.changes import ChangedTable

if TYPE_CHECKING:
    from outsift.loop.review import Review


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
        """The rows that stay, with a reviewer's changes, in the type of table that was given."""
        given, findings = self.outcome.given, self.outcome.findings
        changed = ChangedTable(given.table, given.dataset, findings).frame(self.frame)
        changed = self._with_numbers(changed, findings.relabelled(given.dataset.labels))
        return _take(changed, np.flatnonzero(~findings.rows["removed"]))

    @property
    def removed(self) -> Any:
        """The rows that go."""
        table = self._with_numbers(self._table, self.outcome.given.dataset.labels)
        return _take(table, self.outcome.findings.where("removed"))

    def _with_numbers(self, table: Any, values: Array) -> Any:
        """A file's target is read as text, in case it holds classes such as 1.10. A garbled number keeps it so."""
        dataset = self.outcome.given.dataset
        if self.frame is not None or dataset.kind.task != "numbers" or table[dataset.target].dtype != "str":
            return table
        is_garbled = np.isnan(values) & table[dataset.target].str.contains(r"\d", na=False)
        return table if is_garbled.any() else table.assign(**{dataset.target: values})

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

    @property
    def test(self) -> "Audit | None":
        """Of the table that was given as `test`. It has lost no row."""
        tested, given = self.outcome.test, self.outcome.given.test
        return Audit(tested.outcome, summarise(tested.outcome), given.frame) if tested and given else None

    @property
    def shared(self) -> pd.DataFrame | None:
        """The columns of shared_rows.csv: the test rows that copy a training row."""
        return self.outcome.test.shared if self.outcome.test else None

    def check(self, new_rows: Any, **settings: Any) -> "Audit":
        """Judge a table or a source against this one's cleaned rows. `settings` are laid over this run's."""
        own = self.outcome.config.model_dump(include=set(DetectOptions.model_fields), exclude_defaults=True)
        attached, settings = Attached.split(settings, new_rows)
        source = fspath(new_rows) if isinstance(new_rows, str | PathLike) else ""
        named = {
            key: fspath(value) if isinstance(value, PathLike) else value for key, value in settings.items()
        }
        config = AuditConfig.checked(**own | named | {"source": source})
        config.check_other_tables(True, bool(config.test))
        frame = None if source else new_rows
        outcome = run_pipeline(
            load_batch(config, self.outcome.baseline.agreeing(config).bounded(), frame, attached), config
        )
        return Audit(outcome, summarise(outcome), frame).concluded()

    def concluded(self) -> "Audit":
        """Write the results if the settings name a folder, and raise if they are past a limit."""
        config = self.outcome.config
        conclude(self.summary, config, self.save(config.out) if config.out else None)
        return self

    def review(self, file: str | PathLike[str] | None = None, *, background: bool = False) -> "Review":
        """Decide on rows one by one, with a detector that learns from each answer.

        A source's answers go to its decisions file. Those on a table in memory go to `file`, or to the decisions file
        that `audit` was given; with neither, they last as long as this result does, and `save` writes them.
        """
        from outsift.loop.review import Review  # which most runs never need

        if file is not None and self._outcome.config.source:
            raise InputError(
                "A source has its own decisions file. Leave out `file`, which is for a table in memory."
            )
        if self._review is None or file is not None:
            self._review = Review(self.outcome, _own_file(self._outcome.config, file), background=background)
        self._review.background |= background
        return self._review

    @collecting_rarely()
    def save(self, folder: str | PathLike[str] = "", *, own_folder: bool = False) -> Path:
        """Write what `clean` writes, and return where. `folder` is treated as `clean` treats `out`."""
        outcome = self.outcome
        check_out(str(folder))
        outcome.given.reviewed.store()  # first, because the results say that the decisions are stored
        with results_folder(str(folder), self.summary.name, own_folder) as draft:
            self._write(draft.path, replace(self.summary, folder=str(draft.final)))
        return draft.path

    def restate(self, summary: Summary) -> None:
        """For a flow, which knows more of the run than the pipeline does."""
        self._summary = summary

    def _write(self, folder: Path, summary: Summary) -> None:
        from outsift.report.results import write_results  # loads the templates and the sheet's writer

        write_results(folder, self.outcome, summary)

    def _page(self) -> str:
        from outsift.report.page import report_page

        return report_page(self.outcome, self.summary)

    @property
    def _table(self) -> Any:
        return self.outcome.given.table.frame if self.frame is None else self.frame

    def __repr__(self) -> str:
        return f"<Audit of {self.summary.name}: {headline(self.summary)}>"

    def _repr_html_(self) -> str:
        """In a frame of its own, so that the page's style and scripts leave the notebook alone."""
        page = self._page()
        return (
            f'<iframe title="outsift report" sandbox="allow-scripts" srcdoc="{escape(page)}" '
            'style="width: 100%; height: 44rem; border: 0"></iframe>'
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
