"""A study's outcome in sentences, the same in the terminal, the report and both dashboards."""

from collections.abc import Sequence
from pathlib import Path

from outsift.config.study import NO_NOISE
from outsift.report.markdown import escaped, table
from outsift.report.wording import count, points
from outsift.study.datasets import Failure
from outsift.study.estimates import Estimate
from outsift.study.grid import CONTROLS, NONE
from outsift.study.report.summary import MethodGain, StudySummary

# With five datasets, one of two equal methods wins on all of them in one study of 16, which is over the 5 % level.
_ENOUGH_DATASETS = 6


def study_headline(summary: StudySummary) -> str:
    """What was run."""
    n_done, n_failed = len(summary.datasets), len(summary.failed)
    datasets = f"{n_done} of {count(n_done + n_failed, 'dataset')}" if n_failed else count(n_done, "dataset")
    folds = count(summary.n_folds_computed + summary.n_folds_reused, "fold")
    reused = f" ({summary.n_folds_reused:,} from an earlier run)" if summary.n_folds_reused else ""
    return f"{datasets}, {folds}{reused}, {count(summary.n_results, 'result')} from {count(summary.n_fits, 'fit')}."


def noise_words(noise: str, summary: StudySummary) -> str:
    """Such as "10% uniform noise"."""
    return "the labels as given" if noise == NO_NOISE else f"{summary.settings.noise_rate} {noise} noise"


def caution(summary: StudySummary) -> str:
    """A warning if there are too few datasets to speak for others, or else ""."""
    if (n := len(summary.datasets)) >= _ENOUGH_DATASETS:
        return ""
    why = (
        "the intervals are over its folds, and say nothing of other data"
        if n == 1
        else "the intervals are erratic, so read each dataset's own in the report"
    )
    return f"Too few datasets: with {n}, {why}. A general answer needs at least {_ENOUGH_DATASETS}."


def finding(summary: StudySummary, noise: str) -> str:
    """The answers without their figures, and any caution."""
    answers = [answer.short for answer in summary.answers if answer.noise == noise]
    return " ".join([f"With {noise_words(noise, summary)}:", *answers, caution(summary)]).rstrip()


def method_table(summary: StudySummary, noise: str) -> list[list[str]]:
    """A header, then a row per method."""
    header = ["Method", "Accuracy", "Gain in points", "Over random", "Balanced", "AP"]
    rows = [header, *(_method_row(gain) for gain in summary.gains if gain.noise == noise)]
    return [row[:-1] for row in rows] if noise == NO_NOISE else rows


def _method_row(gain: MethodGain) -> list[str]:
    """Where a figure does not apply, a word says why."""
    row = [gain.method, f"{gain.accuracy:.2%}"]
    if gain.method == NONE:
        return [*row, "baseline", "control", "baseline", "none"]
    return [
        *row,
        str(Estimate.in_row(gain)),
        "control"
        if gain.gain_over_random is None or gain.method in CONTROLS
        else points(gain.gain_over_random),
        points(gain.balanced_accuracy_gain),
        "none" if gain.average_precision is None else f"{gain.average_precision:.0%}",
    ]


def failure_sentences(failures: Sequence[Failure]) -> list[str]:
    """One per dataset."""
    return [
        f"{each.dataset}: {each.message}"
        if each.is_bad_input and each.message
        else f"{each.dataset}: {each.error}. {each.message}".strip()
        for each in failures
    ]


def failure_message(failures: Sequence[Failure], n_finished: int, folder: Path | None = None) -> str:
    """The error that ends a study in which datasets failed."""
    others = f"The results of the rest are in {folder}." if folder else "There are no results."
    first = f"{len(failures)} of {count(len(failures) + n_finished, 'dataset')} failed. {others}"
    return "\n- ".join([first, *failure_sentences(failures)])


def study_overview(summary: StudySummary) -> str:
    """Markdown for the dashboards, in aggregates."""
    failed = ", ".join(f"{each.dataset} ({each.error})" for each in summary.failed)
    parts = [
        escaped(study_headline(summary)),
        failed and f"**Failed: {escaped(failed)}.**",
        *(
            f"**{escaped(finding(summary, noise))}**\n\n{table(method_table(summary, noise))}"
            for noise in summary.settings.noise
        ),
        "\n".join(f"- {escaped(sentence)}" for sentence in summary.skipped),
    ]
    return "\n\n".join(filter(None, parts))
