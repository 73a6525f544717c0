"""The parts of a closing summary that `clean` and `study` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

from outsift.report.summary import Links
from outsift.text import printable


class _SafeConsole(Console):
    """Any text may hold a user's names, so it is one line, apart from the empty lines that it starts with."""

    def print(self, *objects: Any, **options: Any) -> None:
        super().print(*(_line(each) if isinstance(each, str) else each for each in objects), **options)


def _line(text: str) -> str:
    words = text.lstrip("\n")
    return text.removesuffix(words) + printable(words)


console = _SafeConsole(markup=False, highlight=False, emoji=False)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the header. The third column, a gain with its interval, is never wrapped."""
    table = Table(*map(printable, rows[0]), box=None, padding=(0, 0, 0, 2))
    table.columns[2].no_wrap = True
    for row in rows[1:]:
        table.add_row(*map(printable, row))
    console.print("", table)


def print_remarks(remarks: Sequence[str]) -> None:
    if remarks:
        console.print("", *(f"- {remark}" for remark in remarks), sep="\n")


def print_places(folder: Path, links: Links, **more: str) -> None:
    """Where to look next. A place that is "" is left out."""
    places = {
        "Results": folder,
        "Report": folder / "report.html",
        **more,
        "MLflow": links.url or (links.run_id and f"run {links.run_id} (browse it with `outsift serve`)"),
        "Prefect": links.prefect_url,
    }
    lines = [f"{name + ':':11}{place}" for name, place in places.items() if place]
    console.print("", *lines, sep="\n", soft_wrap=True)
