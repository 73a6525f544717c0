"""`outsift clean`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from outsift.cli.running import progress_bar, run_flow
from outsift.config.clean import AuditConfig, CleanCommand, CleanConfig
from outsift.errors import LimitError
from outsift.files import check_out


def run(command: CleanCommand) -> None:
    """Check the input, clean it, and say what came of it."""
    config = (CleanConfig if command.track else AuditConfig).checked(**command.model_dump(exclude={"track"}))
    check_out(config.out)
    try:
        with progress_bar():
            folder = (
                run_flow("clean_flow", config, _checking(config)).folder
                if command.track
                else _run_untracked(config)
            )
    except LimitError as error:
        if error.folder:
            _print_summary(error.folder)
        raise
    _print_summary(folder)


@contextmanager
def _checking(config: CleanConfig) -> Iterator[None]:
    from outsift.loading import checked_input  # loads pandas, for which the server need not wait

    with checked_input(config):
        yield


def _run_untracked(config: CleanConfig) -> Path:
    from outsift.loading import load_run

    given = load_run(config)
    # Only now, so that a refusal is quick.
    from outsift.large.audit import run_audit
    from outsift.report.limits import conclude

    given.reviewed.store()
    audit = run_audit(given, config)
    folder = audit.save(config.out)
    conclude(audit.summary, config, folder)
    return folder


def _print_summary(folder: Path) -> None:
    from outsift.cli.closing import console, print_places, print_remarks, print_table
    from outsift.report.advice import advice
    from outsift.report.summary import Summary
    from outsift.report.wording import gain_table, headline, remarks, verdict_sentences

    summary = replace(Summary.read(folder / "summary.json"), folder=str(folder))
    told = advice(summary)
    console.print(f"\n{summary.name}: {headline(summary)}", style="bold")
    print_remarks([*told.facts, *remarks(summary), *summary.skipped])
    if told.question:
        console.print(f"\n{told.question}", style="bold")
    for step in told.steps:
        console.print(f"\n{step.when}")
        console.print(f"  {step.command}", soft_wrap=True)
    if summary.evaluation.gains:
        verdict, *details = verdict_sentences(summary)
        console.print(f"\n{verdict}", style="bold")
        console.print(" ".join(details))
    if rows := gain_table(summary):
        print_table(rows)
    sheet = str(folder / "review.xlsx") * bool(summary.n_undecided)
    print_places(folder, summary.mlflow, Review=sheet, Decisions=summary.decisions_file)
