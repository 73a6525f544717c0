"""Markdown for the two dashboards, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from outsift.findings.notes import ANSWERS
from outsift.naming import setting
from outsift.report.advice import advice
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


def _bullets(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(sentence)}" for sentence in sentences)


def overview(summary: Summary) -> str:
    """A `clean` run whose results are written, in aggregates."""
    verdict, *details = map(escaped, verdict_sentences(summary))
    told = advice(replace(summary.without_cells(), folder=summary.folder or "results"))
    yes, no = ANSWERS.get(summary.noun, ("", ""))
    answers = (
        f"If {yes}, give {setting('labels', 'judged')}, or review some rows. "
        f"If {no}, give {setting('labels', 'observed')}."
    )
    parts = [
        escaped(headline(summary)),
        _bullets(told.facts),
        told.question and f"**{escaped(told.question)}** {escaped(answers)}",
        f"**{verdict}** {' '.join(details)}",
        table(gain_table(summary)),
        _bullets((*summary.changes, *summary.skipped)),
    ]
    return "\n\n".join(filter(None, parts))
