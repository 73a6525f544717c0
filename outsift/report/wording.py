"""A run's outcome in sentences, the same in the terminal, the report and both dashboards."""

from outsift.evaluation.verdict import MEAN, Evaluation, Gain
from outsift.findings.notes import barely_predicted
from outsift.report.summary import Summary
from outsift.targets import TARGETS

_KIND_NOUNS = {
    "wrong_label": "likely wrong {}",
    "outlier": "odd row",
    "conflict": "contradicted {}",
    "slice": "out-of-pattern {}",
    "odd_value": "suspect cell",
    "ambiguous": "doubtful {}",
}
_KIND_MEANINGS = {
    "wrong_label": "The {} is more likely wrong than right.",
    "outlier": "Among the rows with the highest scores.",
    "conflict": "At least as many equal rows have another label, or a column that gives the label away implies one.",
    "slice": "It lies in a part of the table where labels disagree with the other columns far more than elsewhere.",
    "odd_value": "One of its cells looks wrong.",
    "ambiguous": "The {} is doubtful: it does not fit the rest of the row, but may well be a true exception.",
}
ROLE_MEANINGS = {
    "target": "The column that was checked against the others.",
    "feature": "Learnt from.",
    "id": "Names the rows. Not learnt from.",
    "group": "Rows that share its value are never split between training and testing.",
    "time": "Classifiers are tested on later rows than they were trained on.",
    "leak": "Gives the target away, so it was not learnt from.",
    "text": "Its words were learnt from.",
    "embedding": "A vector for each row, which was learnt from.",
    "prediction": "Your own model's answers, taken as one more opinion.",
    "ignored": "Not learnt from.",
}
CLASSIFIER_WORDS = {
    "j48": "Decision tree (J48)",
    "jrip": "Rules (JRip)",
    "part": "Rules (PART)",
    "smo": "Support vectors (SMO)",
    "logistic": "Logistic regression",
    "forest": "Random forest",
    "tree": "Regression tree",
    "linear": "Linear regression",
}
VERDICT_WORDS = {
    "helps": "Removing the suspect rows helps.",
    "no_evidence": "Removing the suspect rows makes no clear difference, on average over the classifiers.",
    "hurts": "Removing the suspect rows hurts.",
    "not_evaluated": "Whether removing rows helps was not evaluated.",
}
_METRICS = {name: metric for kind in TARGETS.values() for name, metric in kind.metrics.items()}
METRIC_WORDS = {name: metric.words for name, metric in _METRICS.items()}
_SECOND_GAINS = {"classes": ("balanced_accuracy", "Balanced gain"), "numbers": ("spearman", "Gain in order")}
_SHARES_NAMED = _COLUMNS_NAMED = 3


def count(n: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def figure(value: float) -> str:
    """A number to four significant digits, or whole if it has more."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def points(share: float) -> str:
    """A difference of two accuracies in percentage points, with its sign."""
    return f"{round(100 * share, 2) + 0.0:+.2f}"


def with_interval(gain: Gain) -> str:
    """Such as "+1.20 (+0.10 to +2.30)"."""
    return f"{points(gain.gain)} ({points(gain.low)} to {points(gain.high)})"


def level(gain: Gain, value: float, decimals: int = 2) -> str:
    """One of the gain's two values, in its metric's own form."""
    return figure(value) if gain.is_error or gain.metric == "spearman" else f"{value:.{decimals}%}"


def unit_of(gain: Gain) -> str:
    return "per cent saved" if gain.is_error else "points"


def models_of(summary: Summary) -> str:
    return "regressors" if summary.task == "numbers" else "classifiers"


def joined(parts: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def kind_counts(kinds: dict[str, int], noun: str) -> str:
    """Such as "2 odd rows and 1 doubtful label"."""
    return joined(
        [
            f"{count(n, 'row')} with a suspect cell"
            if kind == "odd_value"
            else count(n, kind_nouns(noun)[kind])
            for kind, n in kinds.items()
            if n
        ]
    )


def kind_name(kind: str, noun: str) -> str:
    """Such as "wrong label"."""
    return kind.replace("_", " ").replace("label", noun)


def kind_nouns(noun: str) -> dict[str, str]:
    """What to call each kind of flag, for a target with that `noun`."""
    return {kind: words.format(noun) for kind, words in _KIND_NOUNS.items()}


def kind_meanings(noun: str) -> dict[str, str]:
    return {kind: words.format(noun) for kind, words in _KIND_MEANINGS.items()}


def headline(summary: Summary) -> str:
    """How many labels or values look wrong, or without a target how many rows and cells; and what has drifted."""
    found = _headline_without_target(summary) if summary.task == "none" else _headline_on_target(summary)
    columns = list(dict.fromkeys(own.column for own in summary.drifts))
    named = joined(columns) if len(columns) <= _COLUMNS_NAMED else count(len(columns), "column")
    return found + f" The rows differ from the reference in {named}." * bool(columns)


def _headline_on_target(summary: Summary) -> str:
    wrong, odd, doubtful = (summary.kinds[kind] for kind in ("wrong_label", "outlier", "ambiguous"))
    doubtful += summary.kinds["conflict"] + summary.kinds.get("slice", 0)
    noun = summary.noun
    every = f"{summary.n_scored:,} {noun}s" + f" of {summary.target}" * (summary.task == "numbers")
    if summary.n_confirmed:
        more = wrong - summary.n_confirmed
        others = f"{more:,} more {_verb('look', more)} wrong" if more else "no other is clearly wrong"
        return f"A reviewer has settled {summary.n_confirmed:,} of {every} as wrong, and {others}."
    if wrong:
        return f"{wrong:,} of {every} {_verb('look', wrong)} wrong."
    if summary.weak:
        return barely_predicted(summary.target, noun)
    if odd:
        return f"{odd:,} of {summary.n_scored:,} rows {_verb('rank', odd)} as the oddest."
    if summary.labels == "observed":
        return f"The {noun}s are recorded facts, so none is called wrong."
    if doubtful:
        verb, each = ("is", "it") if doubtful == 1 else ("are", "each")
        return f"{doubtful:,} of {every} {verb} in doubt: {each} may be a mistake or a true exception."
    return f"None of the {every} looks wrong."


def _headline_without_target(summary: Summary) -> str:
    odd, cells = summary.kinds["outlier"], summary.n_cells
    rows = (
        f"{odd:,} of {summary.n_rows:,} rows {_verb('stand', odd)} out"
        if odd
        else f"None of the {summary.n_rows:,} rows stands out"
    )
    but = "and" if bool(odd) == bool(cells) else "but"
    return f"{rows}, {but} {count(cells, 'cell') if cells else 'no cell'} {_verb('look', cells or 1)} wrong."


def _verb(stem: str, n: int) -> str:
    return f"{stem}s" if n == 1 else stem


def test_facts(summary: Summary) -> list[str]:
    """What was found in the test table, if there is one."""
    if not (test := summary.test):
        return []
    report, pairs = (
        ("test/report.html", "shared_rows.csv") if summary.folder else ("the result's `test`", "`shared`")
    )
    shared = (
        f"{test.n_shared:,} of its rows {_verb('repeat', test.n_shared)} a training row, exactly or nearly, "
        f"which flatters any model: see {pairs}."
        if test.n_shared
        else "It repeats no training row, beyond what chance explains."
    )
    verb = "is" if test.n_doubtful == 1 else "are"
    doubtful = f"{test.n_doubtful:,} of the {test.n_rows:,} rows of the test table {verb} in doubt"
    return [f"{doubtful}, and none was removed: see {report}.", shared]


def remarks(summary: Summary) -> list[str]:
    """The notes and the changes, less what the headline and the advice have said."""
    return [
        note
        for note in (*summary.notes, *summary.changes)
        if note not in (summary.question, headline(summary))
    ]


def verdict_sentences(summary: Summary) -> list[str]:
    """The verdict, then the figures behind it."""
    evaluation, models = summary.evaluation, models_of(summary)
    if not evaluation.gains:
        return [VERDICT_WORDS[summary.verdict]]
    means = [gain for gain in evaluation.gains if (gain.arm, gain.classifier) == ("cleaned", MEAN)]
    if not evaluation.removes_rows:
        levels = joined([f"{METRIC_WORDS[gain.metric]} {level(gain, gain.untouched, 1)}" for gain in means])
        where = f" from the {models}' training rows" * bool(summary.n_removed)
        first = f"No row was removed{where}, so there is no gain to measure."
        return [first, f"As the table stands, {models} reach {levels}.", evaluation.method]
    main = evaluation.gain()
    others = "; ".join(
        f"{METRIC_WORDS[gain.metric]} {with_interval(gain)}" for gain in means if gain is not main
    )
    arms = f"Removing as many rows at random: {points(evaluation.gain('random').gain)}."
    if any(gain.arm == "relabelled" for gain in evaluation.gains):
        mended = points(evaluation.gain("relabelled").gain)
        arms += f" Giving the suspects their suggested {summary.noun}s instead: {mended}."
    return [
        _verdict_words(evaluation).replace("classifiers", models),
        *filter(None, [evaluation.withheld]),
        f"The {models}' {METRIC_WORDS[main.metric]} goes from {level(main, main.untouched)} "
        f"to {level(main, main.value)}: {with_interval(main)} {unit_of(main)}, with a 95% interval. "
        f"The other gains: {others}.",
        arms,
        *_shares_moved(evaluation),
        evaluation.method,
    ]


def _verdict_words(evaluation: Evaluation) -> str:
    """Name any metric whose interval tells another story than the verdict, since the plot shows them all."""
    means = [gain for gain in evaluation.gains if (gain.arm, gain.classifier) == ("cleaned", MEAN)]
    better, worse = (
        ("improves", "worsens")
        if evaluation.gain().is_error or evaluation.metric == "spearman"
        else ("raises", "lowers")
    )
    up = joined([METRIC_WORDS[gain.metric] for gain in means if gain.low > 0])
    down = joined([METRIC_WORDS[gain.metric] for gain in means if gain.high < 0])
    moves = joined([f"{better} {up}"] * bool(up) + [f"{worse} {down}"] * bool(down))
    if not moves:
        return VERDICT_WORDS[evaluation.verdict]
    if evaluation.verdict != "no_evidence":
        return f"{VERDICT_WORDS[evaluation.verdict][:-1]}: on average over the classifiers, it {moves}."
    if evaluation.withheld:
        return f"Removing the suspect rows {moves}, but that does not show that it helps."
    guard = _METRICS[evaluation.metric].guard
    but = (
        f"{METRIC_WORDS[guard]} does not keep up"
        if evaluation.gain().low > 0
        else f"makes no clear difference to {METRIC_WORDS[evaluation.metric]}, which decides"
    )
    return f"Removing the suspect rows {moves}, but {but}."


def _shares_moved(evaluation: Evaluation) -> list[str]:
    """The classes whose share of the predictions changes most, for their size."""
    moved = sorted(
        evaluation.shares, key=lambda own: -abs(own.cleaned - own.untouched) / (own.untouched or 1)
    )
    shown = moved[: 1 if len(moved) == 2 else _SHARES_NAMED]
    parts = [f"{own.label!r} for {own.cleaned:.1%} of rows (before: {own.untouched:.1%})" for own in shown]
    return [f"Trained on the cleaned rows, they predict {joined(parts)}."] * bool(parts)


def gain_table(summary: Summary) -> list[list[str]]:
    """A header, then a row per model; nothing where there is no gain to show."""
    evaluation = summary.evaluation
    if not (evaluation.gains and evaluation.removes_rows):
        return []
    second, its_title = _SECOND_GAINS[summary.task]
    header = [
        models_of(summary)[:-1].capitalize(),
        f"Untouched {METRIC_WORDS[evaluation.metric]}",
        "Per cent saved" if evaluation.gain().is_error else "Gain in points",
        "At random",
        its_title,
    ]
    gains = (
        evaluation.gain(classifier=name) for name in dict.fromkeys(own.classifier for own in evaluation.gains)
    )
    return [header] + [
        [
            own.classifier,
            level(own, own.untouched),
            with_interval(own),
            points(evaluation.gain("random", own.classifier).gain),
            points(evaluation.gain(classifier=own.classifier, metric=second).gain),
        ]
        for own in gains
        if own.classifier != MEAN
    ]
