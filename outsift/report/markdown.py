"""Markdown for the two dashboards, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from outsift.report.summary import Summary
from outsift.report.wording import gain_table, headline, verdict_sentences


def escaped(text: object) -> str:
    """Text that Markdown shows as it is: no markup, no HTML, no table cell and no automatic link."""
    return re.sub(
        r"[\\`*_\[\]<>|&!#~$@\r\n]|:(?=//)|(?<=www)\.", lambda found: f"&#{ord(found[0])};", str(text)
    )


def table(rows: Iterable[Sequence[object]]) -> str:
    """A table whose first row is the header."""
    lines = [[escaped(cell) for cell in row] for row in rows]
    lines[1:1] = [["---"] * len(header) for header in lines[:1]]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def overview(summary: Summary) -> str:
    """A `clean` run in aggregates."""
    verdict, *details = map(escaped, verdict_sentences(summary))
    remarks = "\n".join(f"- {escaped(remark)}" for remark in (*summary.changes, *summary.skipped))
    parts = [
        escaped(headline(summary)),
        f"**{verdict}** {' '.join(details)}",
        table(gain_table(summary)),
        remarks,
    ]
    return "\n\n".join(filter(None, parts))
