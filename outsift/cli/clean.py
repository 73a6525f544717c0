"""`outsift clean`."""

from pathlib import Path

from outsift.cli.running import progress_bar, run_flow
from outsift.config.clean import AuditConfig, CleanCommand, CleanConfig
from outsift.errors import TooManyFlaggedError
from outsift.files import check_out
from outsift.inputs import checked_input, load_input

_MAX_COLUMNS_SHOWN = 12


def run(command: CleanCommand) -> None:
    """Check the input, clean it, and say what came of it."""
    config = (CleanConfig if command.track else AuditConfig).checked(**command.model_dump(exclude={"track"}))
    check_out(config.out)
    try:
        with progress_bar(), checked_input(config):
            folder = run_flow("clean_flow", config).folder if command.track else _run_untracked(config)
    except TooManyFlaggedError as error:
        if error.folder:
            _print_summary(error.folder)
        raise
    _print_summary(folder)


def _run_untracked(config: CleanConfig) -> Path:
    from outsift.pipeline import run_pipeline
    from outsift.report.audit import Audit, check_share_flagged
    from outsift.report.summary import summarise

    given = load_input(config)
    given.reviewed.store()
    outcome = run_pipeline(given, config)
    audit = Audit(outcome, summarise(outcome))
    folder = audit.save(config.out)
    check_share_flagged(audit.summary, config.fail_above, folder)
    return folder


def _print_summary(folder: Path) -> None:
    from outsift.cli.closing import console, print_places, print_remarks, print_table
    from outsift.report.summary import Summary
    from outsift.report.wording import count, gain_table, headline, verdict_sentences

    summary = Summary.read(folder / "summary.json")
    console.print(f"\n{summary.name}: {headline(summary)}", style="bold")
    verdict, *details = verdict_sentences(summary)
    console.print(f"\n{verdict}", style="bold")
    if rows := gain_table(summary):
        console.print(" ".join(details))
        print_table(rows)
    columns = [
        f"Column {name}: {role}"
        + (f" ({summary.column_notes[name]})." if name in summary.column_notes else ".")
        for name, role in summary.columns.items()
        if role not in ("feature", "target")
    ]
    if len(columns) > _MAX_COLUMNS_SHOWN:
        columns[_MAX_COLUMNS_SHOWN:] = [
            f"The report lists {len(columns) - _MAX_COLUMNS_SHOWN:,} more such columns."
        ]
    if "leak" in summary.columns.values():
        columns.append("A leak is set aside. If it is an honest measurement, name it with --use.")
    print_remarks([*columns, *summary.notes, *summary.changes, *summary.skipped])
    sheet = f"{folder / 'review.xlsx'} ({count(summary.n_undecided, 'row')} to decide on)"
    print_places(
        folder, summary.mlflow, Review=sheet if summary.n_undecided else "", Decisions=summary.decisions_file
    )
