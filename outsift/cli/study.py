"""`outsift study`."""

from pathlib import Path

from outsift.cli.running import progress_bar, run_flow
from outsift.config.study import StudyConfig
from outsift.study.checks import DatasetsFailedError, check_study


def run(config: StudyConfig) -> None:
    """Check the settings, run the flow, and say what came of it."""
    check_study(config)
    try:
        with progress_bar():
            folder = run_flow("study_flow", config).folder
    except DatasetsFailedError as error:
        if error.folder:
            _print_summary(error.folder)
        raise
    _print_summary(folder)


def _print_summary(folder: Path) -> None:
    from outsift.cli.closing import console, print_places, print_remarks, print_table
    from outsift.study.report.summary import StudySummary
    from outsift.study.report.wording import finding, method_table, study_headline

    summary = StudySummary.read(folder / "summary.json")
    console.print(f"\n{study_headline(summary)}")
    for noise in summary.settings.noise:
        console.print(f"\n{finding(summary, noise)}", style="bold")
        print_table(method_table(summary, noise))
    print_remarks(summary.skipped)
    print_places(folder, summary.mlflow)
