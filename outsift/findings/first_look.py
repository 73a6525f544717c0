"""What a run can say before its verdict, which takes most of its time."""

from collections.abc import Collection
from textwrap import shorten

from outsift.data.prepared import PreparedTable
from outsift.findings.flags import Findings

_EXAMPLES = 3
_WIDTH = 200


def first_look(findings: Findings, table: PreparedTable, decided: Collection[int]) -> tuple[str, list[str]]:
    """The counts so far, and the most suspect rows with their reasons, less those that a reviewer has decided on."""
    rows, noun = findings.rows, table.kind.noun
    flagged = rows.loc[rows["flagged"], ["row", "kind", "score", "reason"]].drop(
        index=list(decided), errors="ignore"
    )
    counts = (
        f"Flagged so far: {len(flagged):,} of {len(rows):,} rows. Likely wrong {noun}s: "
        f"{(flagged['kind'] == 'wrong_label').sum():,}. Suspect cells: {len(findings.cells):,}. The verdict comes next."
    )
    worst = flagged.nlargest(_EXAMPLES, "score")
    return counts, [
        shorten(
            f"{table.row_name(row)} ({table.kind.text(table.labels[row])}): {reason}",
            _WIDTH,
            placeholder=" …",
        )
        for row, reason in zip(worst["row"], worst["reason"], strict=True)
    ]
