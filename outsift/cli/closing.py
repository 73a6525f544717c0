"""The parts of a closing summary that `clean` and `study` share."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table

from outsift.report.summary import Links

console = Console(markup=False, highlight=False, emoji=False)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header. The third column, a gain with its interval, is never wrapped."""
    table = Table(*rows[0], box=None, padding=(0, 0, 0, 2))
    table.columns[2].no_wrap = True
    for row in rows[1:]:
        table.add_row(*row)
    console.print("", table)


def print_remarks(remarks: Sequence[str]) -> None:
    if remarks:
        console.print("".join(f"\n- {remark}" for remark in remarks))


def print_places(folder: Path, links: Links, **more: str) -> None:
    """Where to look next. A place that is "" is left out."""
    places = {
        "Results": folder,
        "Report": folder / "report.html",
        **more,
        "MLflow": links.url or f"run {links.run_id} (browse it with `outsift serve`)",
        "Prefect": links.prefect_url,
    }
    console.print(
        "".join(f"\n{name + ':':11}{place}" for name, place in places.items() if place), soft_wrap=True
    )
