"""Sentences about the table as a whole: what was removed and what was not, and why."""

from collections.abc import Iterator

from outsift.arrays import Bools
from outsift.config.clean import DetectOptions
from outsift.detectors.base import count_at
from outsift.detectors.rfoex.factors import Factors
from outsift.findings.reference import Reference
from outsift.naming import setting

# By the target's noun: when it is `judged`, and when `observed`.
ANSWERS = {
    "label": ("people or rules assigned them", "they record what happened"),
    "value": ("people typed them or an instrument can fail", "they are beyond doubt"),
}


def ask(column: str, noun: str) -> str:
    return f"Can the {noun}s in the column {column} be wrong? The table alone cannot tell a mistake from a surprise."


def barely_predicted(column: str, noun: str) -> str:
    return f"The other columns barely predict {column}, so they cannot show which {noun}s are wrong."


def question_for(column: str, reference: Reference) -> str:
    """The one thing that the table cannot say of itself, or "" if it has been settled."""
    if reference.labels != "auto" or reference.scores.shows_errors is None or not column:
        return ""
    noun, n = reference.rows.target.noun, int(reference.chosen.sum())
    effect = f", and {n:,} {'row goes' if n == 1 else 'rows go'}" if n and not reference.removes else ""
    condition = " Any chance of being wrong holds only in the first case." * reference.scores.has_chances
    return (
        f"{ask(column, noun)} If {ANSWERS[noun][0]}, give {setting('labels', 'judged')}{effect}. "
        f"If {ANSWERS[noun][1]}, give {setting('labels', 'observed')}.{condition}"
    )


def removal_notes(
    column: str, reference: Reference, likely: Bools, factors: Factors, options: DetectOptions
) -> Iterator[str]:
    """`likely` marks the undecided rows that the detector itself finds more likely wrong than right."""
    target, rate, chosen = reference.rows.target, reference.rate, reference.chosen
    if reference.scores.weak:
        yield barely_predicted(column, target.noun)
    if factors.estimated:
        yield "OF2 and OF3 are estimates from a sample, because the table is large. OF1 is exact."
    caps = f"{target.caps_in_words(rate)}; and of several equal rows, one stays"
    if reference.removes and rate is None and (held := int((likely & ~chosen).sum())):
        yield f"{held:,} likely wrong {target.noun}s stay, flagged: {caps}."
    if reference.removes and rate is not None and chosen.sum() < count_at(rate, len(chosen)):
        yield f"Fewer rows were chosen than asked: {caps}."
    if options.remove == "none":
        yield "Nothing was removed automatically, as asked. The verdict is on what `auto` would remove."
