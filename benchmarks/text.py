"""Wrong labels beside text, embeddings and a user's predictions, against cleanlab.

The text tables are not on OpenML: `--data-dir` must hold those that docs/text.md names, as CSV.
"""

import resource
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import outsift
from benchmarks import text_peers as peers
from benchmarks.common import load, print_table, run_parts
from benchmarks.label_errors_peers import issues, out_of_fold
from outsift.config.table import ColumnOptions
from outsift.data.columns.roles import infer_dataset
from outsift.data.dense import DenseEncoder
from outsift.data.encoding import FeatureMatrix
from outsift.data.labelled_rows import LabelledRows
from outsift.data.text.attached import Attached
from outsift.detectors import Consensus
from outsift.evaluation.noise import inject_noise

REAL = {"noisy_ag_news": "text", "wrench_trec": "text", "wrench_youtube": "text", "yoruba_news": "news_title"}
PLANTED = {"banking77": "category", "midwest_survey": "Census_Region", "videogame_sales": "Genre"}
NUMERIC = ("wdbc", "vehicle", "segment", "diabetes", "qsar-biodeg", "phoneme")
ROWS, PLANTED_ROWS, SPEED_ROWS = 2000, 4000, 100_000
RATE = 0.05


def read(name: str, data_dir: Path | None, rows: int = ROWS) -> pd.DataFrame:
    paths = sorted(data_dir.rglob(f"{name}.csv*")) if data_dir else []
    if not paths:
        raise SystemExit(f"Give a --data-dir that holds {name}.csv.")
    return at_most(pd.read_csv(paths[0]), rows)


def at_most(frame: pd.DataFrame, rows: int) -> pd.DataFrame:
    return (frame.sample(rows, random_state=0) if len(frame) > rows else frame).reset_index(drop=True)


def planted(truth: pd.Series, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Labels as codes with uniform flips, and which are wrong."""
    codes = pd.factorize(truth, sort=True)[0]
    X = FeatureMatrix.of(pd.DataFrame({"unused": codes}))
    labels = inject_noise(X, codes, "uniform", RATE, np.random.default_rng(seed))
    return labels, labels != codes


def ours(features: pd.DataFrame, labels: np.ndarray, **arrays: np.ndarray) -> np.ndarray:
    """The default detector's scores, from the table as it is."""
    options = ColumnOptions(target="label", task="classes")
    table = infer_dataset(features.assign(label=labels), options, attached=Attached(arrays))
    return Consensus(random_state=0).fit_rows(LabelledRows.of(table)).outlier_scores_


def print_scores(
    title: str, header: list[str], found: Iterator[tuple[str, np.ndarray, list[np.ndarray]]]
) -> None:
    """`found` has a table's name, which of its labels are wrong, and the scores under each heading."""
    rows = {name: [average_precision_score(wrong, own) for own in scores] for name, wrong, scores in found}
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    print_table(title, ["table", *header], ([name, *(f"{x:.3f}" for x in own)] for name, own in rows.items()))


def print_real(data_dir: Path | None) -> None:
    def found() -> Iterator:
        for name, column in REAL.items():
            frame = read(name, data_dir)
            labels, wrong = (
                pd.factorize(frame.noisy_label, sort=True)[0],
                frame.noisy_label != frame.true_label,
            )
            features, vectors = frame.drop(columns=["noisy_label", "true_label"]), peers.minilm(frame[column])
            theirs = issues(labels, out_of_fold(vectors, labels, "logistic", 0)).scores
            with_vectors = [ours(own, labels, embeddings=vectors) for own in (frame[[]], features)]
            yield name, wrong, [theirs, ours(features, labels), *with_vectors]

    header = ["cleanlab on MiniLM", "outsift on the text", "on MiniLM", "on both"]
    print_scores("Real errors: average precision", header, found())


def print_planted(data_dir: Path | None) -> None:
    def found() -> Iterator:
        for name, target in PLANTED.items():
            frame = read(name, data_dir, PLANTED_ROWS).dropna(subset=target).reset_index(drop=True)
            labels, wrong = planted(frame.pop(target))
            theirs = [
                issues(labels, peers.on_skrub(frame, labels, model)).scores
                for model in ("logistic", "boosting")
            ]
            yield name, wrong, [*theirs, ours(frame, labels)]

    header = ["cleanlab, skrub and logistic", "cleanlab, skrub and boosting", "outsift"]
    print_scores("Planted errors: average precision", header, found())


def numeric_tables(data_dir: Path | None) -> Iterator[tuple[str, pd.DataFrame, np.ndarray, np.ndarray]]:
    for name in NUMERIC:
        features, truth = load(name, data_dir)
        frame = at_most(features.assign(truth=truth), ROWS)
        labels, wrong = planted(frame.pop("truth"))
        yield name, frame, labels, wrong


def print_dilution(data_dir: Path | None) -> None:
    sentences = read("noisy_ag_news", data_dir).text
    found = (
        (name, wrong, [ours(frame, labels), ours(frame.assign(note=sentences), labels)])
        for name, frame, labels, wrong in numeric_tables(data_dir)
    )
    print_scores("Unrelated sentences: average precision", ["without", "with"], found)


def print_predictions(data_dir: Path | None) -> None:
    def found(model: str) -> Iterator:
        for name, frame, labels, wrong in numeric_tables(data_dir):
            X = FeatureMatrix.of(frame)
            dense = DenseEncoder.fit(X).transform(X)
            given = peers.cached(
                model, frame.assign(label=labels), partial(out_of_fold, dense, labels, model, 0)
            )
            both = [ours(own, labels, predictions=given) for own in (frame[[]], frame)]
            yield name, wrong, [issues(labels, given).scores, both[0], ours(frame, labels), both[1]]

    header = ["cleanlab", "outsift on the predictions", "on the table", "on both"]
    for model in ("logistic", "forest", "boosting"):
        print_scores(f"Predictions by {model}: average precision", header, found(model))


def short_texts(name: str, data_dir: Path | None) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Each is the start of one real text and the end of another of its class."""
    frame, rng = read(name, data_dir, SPEED_ROWS), np.random.default_rng(0)
    target = PLANTED.get(name, "true_label")
    first = frame.sample(SPEED_ROWS, replace=True, random_state=rng)
    members = frame.groupby(target).indices
    second = frame.text.iloc[[rng.choice(members[label]) for label in first[target]]]
    texts = [" ".join(a.split()[:8] + b.split()[-8:]) for a, b in zip(first.text, second, strict=True)]
    return pd.DataFrame({"text": texts}), *planted(first[target])


def time_short_texts(name: str, data_dir: Path | None) -> None:
    frame, labels, wrong = short_texts(name, data_dir)
    table = frame.assign(label=labels)
    contenders = {
        "outsift, scores": lambda rows: ours(frame[rows], labels[rows]),
        "outsift, with flags and reasons": lambda rows: (
            outsift.find_outliers(table[rows], "label", task="classes").score
        ),
        "cleanlab": lambda rows: issues(labels[rows], peers.on_tfidf(frame.text[rows], labels[rows])).scores,
    }

    def timed(detect: Callable[[slice], np.ndarray]) -> list[str]:
        detect(slice(2000))  # imports and kernels
        start, busy = time.perf_counter(), time.process_time()
        precision = average_precision_score(wrong, detect(slice(None)))
        wall, cpu = time.perf_counter() - start, time.process_time() - busy
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        return [f"{wall:.1f}", f"{cpu:.1f}", f"{peak:.2f}", f"{precision:.3f}"]

    header = ["", "seconds", "CPU seconds", "peak GB so far", "average precision"]
    rows = ([who, *timed(detect)] for who, detect in contenders.items())
    print_table(f"{SPEED_ROWS:,} short texts in {labels.max() + 1} classes", header, rows)


def print_speed(data_dir: Path | None) -> None:
    time_short_texts("noisy_ag_news", data_dir)


def print_speed_many_classes(data_dir: Path | None) -> None:
    time_short_texts("banking77", data_dir)


if __name__ == "__main__":
    run_parts(
        __doc__,
        print_real,
        print_planted,
        print_dilution,
        print_predictions,
        print_speed,
        print_speed_many_classes,
    )
