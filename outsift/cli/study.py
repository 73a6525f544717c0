"""`outsift study`."""

from pathlib import Path

from rich.console import Console
from rich.table import Table

from outsift.cli.running import progress_bar, run_flow
from outsift.config.study import StudyConfig
from outsift.evaluation.study.checks import DatasetsFailedError, check_study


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
    from outsift.report.study_summary import StudySummary
    from outsift.report.study_wording import finding, method_table, study_headline

    summary = StudySummary.read(folder / "summary.json")
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(f"\n{study_headline(summary)}")
    for noise in summary.settings.noise:
        console.print(f"\n{finding(summary, noise)}\n", style="bold")
        header, *rows = method_table(summary, noise)
        table = Table(*header, box=None, padding=(0, 0, 0, 2))
        table.columns[2].no_wrap = True
        for row in rows:
            table.add_row(*row)
        console.print(table)
    if summary.skipped:
        console.print("\n" + "\n".join(f"- {remark}" for remark in summary.skipped))
    links = summary.mlflow
    places = {
        "Results": folder,
        "Report": folder / "report.html",
        "MLflow": links.url or f"run {links.run_id} (browse it with `outsift serve`)",
        "Prefect": links.prefect_url,
    }
    console.print(
        "".join(f"\n{name + ':':11}{place}" for name, place in places.items() if place), soft_wrap=True
    )
