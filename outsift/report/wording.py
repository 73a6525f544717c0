"""A run's outcome in sentences, the same in the terminal, the report and both dashboards."""

from outsift.evaluation.verdict import MEAN, Gain
from outsift.report.summary import Summary

KIND_WORDS = {
    "wrong_label": "with a likely wrong label",
    "outlier": "ranked oddest",
    "conflict": "in conflict",
    "odd_value": "with an odd value",
    "ambiguous": "ambiguous",
}
KIND_MEANINGS = {
    "wrong_label": "The label is more likely wrong than right.",
    "outlier": "Among the rows with the highest scores.",
    "conflict": "An equal row has another label, or a column that gives the label away implies another.",
    "odd_value": "A cell is far outside its column's range, is a code for a missing value, or is not a number.",
    "ambiguous": "Odd for its class, but the classes overlap there, so the label may well be right.",
}
ROLE_MEANINGS = {
    "target": "Holds the labels that were checked.",
    "feature": "Learnt from.",
    "id": "Names the rows. Not learnt from.",
    "group": "Rows that share its value are never split between training and testing.",
    "time": "Classifiers are tested on later rows than they were trained on.",
    "leak": "Gives the label away, so it was not learnt from.",
    "ignored": "Not learnt from.",
}
CLASSIFIER_WORDS = {
    "j48": "Decision tree (J48)",
    "jrip": "Rules (JRip)",
    "part": "Rules (PART)",
    "smo": "Support vectors (SMO)",
    "logistic": "Logistic regression",
    "forest": "Random forest",
}
VERDICT_MEANINGS = {
    "helps": "Classifiers trained without them are more accurate, by more than chance explains.",
    "no_evidence": "Classifiers trained without them are not clearly better, though a flagged row may still be wrong.",
    "hurts": "Classifiers trained without them do worse, by more than chance explains.",
}
VERDICT_WORDS = {
    "helps": "Removing the suspect rows helps.",
    "no_evidence": "There is no evidence that removing the suspect rows helps.",
    "hurts": "Removing the suspect rows hurts.",
    "not_evaluated": "Whether removing rows helps was not evaluated.",
}


def count(n: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def points(share: float) -> str:
    """A difference of two accuracies in percentage points, with its sign."""
    return f"{round(100 * share, 2) + 0.0:+.2f}"


def with_interval(gain: Gain) -> str:
    """Such as "+1.20 (+0.10 to +2.30)"."""
    return f"{points(gain.gain)} ({points(gain.low)} to {points(gain.high)})"


def headline(summary: Summary) -> str:
    """What was flagged and removed."""
    changed = f"{summary.n_removed:,} removed" + (
        f", {summary.n_relabelled:,} relabelled" * (summary.n_relabelled > 0)
    )
    if not summary.n_flagged:
        return f"Suspect rows: none detectable among {count(summary.n_rows, 'row')}; {changed}."
    kinds = ", ".join(f"{n:,} {KIND_WORDS[kind]}" for kind, n in summary.kinds.items() if n)
    return f"{summary.n_flagged:,} of {count(summary.n_rows, 'row')} flagged ({kinds}); {changed}."


def verdict_sentences(summary: Summary) -> list[str]:
    """The verdict, then the figures behind it."""
    evaluation = summary.evaluation
    if not evaluation.gains:
        return [VERDICT_WORDS[summary.verdict]]
    accuracy, balanced = evaluation.gain(), evaluation.gain(metric="balanced_accuracy")
    others = f"Removing as many rows at random: {points(evaluation.gain('random').gain)}."
    if any(gain.arm == "relabelled" for gain in evaluation.gains):
        others += f" Relabelling where a label is suggested: {points(evaluation.gain('relabelled').gain)}."
    return [
        VERDICT_WORDS[summary.verdict],
        f"Accuracy goes from {accuracy.untouched:.2%} to {accuracy.value:.2%}: {with_interval(accuracy)} points, "
        f"with a 95% interval. Balanced accuracy: {with_interval(balanced)}.",
        others,
        evaluation.method,
    ]


def gain_table(summary: Summary) -> list[list[str]]:
    """A header, then a row per classifier; nothing where the run was not evaluated."""
    evaluation = summary.evaluation
    rows = [
        [
            name,
            f"{evaluation.gain(classifier=name).untouched:.2%}",
            with_interval(evaluation.gain(classifier=name)),
            points(evaluation.gain("random", name).gain),
            points(evaluation.gain(classifier=name, metric="balanced_accuracy").gain),
        ]
        for name in dict.fromkeys(gain.classifier for gain in evaluation.gains)
        if name != MEAN
    ]
    return (
        [["Classifier", "Untouched", "Gain in points", "At random", "Balanced gain"], *rows] if rows else []
    )
