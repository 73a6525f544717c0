"""What the benchmarks share: finding datasets, timing and printing tables."""

import argparse
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

OPENML_IDS = {
    "adult": 1590, "analcatdata_dmft": 469, "balance-scale": 11, "bank-marketing": 1461,
    "banknote-authentication": 1462, "blood-transfusion-service-center": 1464, "breast-w": 15, "car": 21,
    "churn": 40701, "cmc": 23, "connect-4": 40668, "credit-approval": 29, "credit-g": 31,
    "cylinder-bands": 6332, "diabetes": 37, "dresses-sales": 23381, "electricity": 151, "eucalyptus": 188,
    "ilpd": 1480, "iris": 61, "kc1": 1067, "kr-vs-kp": 3, "letter": 6, "magic": 1120, "mfeat-fourier": 14,
    "mfeat-morphological": 18, "mfeat-zernike": 22, "mushroom": 24, "nursery": 26, "optdigits": 28,
    "pc1": 1068, "pendigits": 32, "phoneme": 1489, "qsar-biodeg": 1494, "satimage": 182, "segment": 36,
    "shuttle": 40685, "sick": 38, "soybean": 42, "spambase": 44, "splice": 46, "tic-tac-toe": 50,
    "vehicle": 54, "vote": 56, "vowel": 307, "wall-robot-navigation": 1497, "wdbc": 1510, "wilt": 40983,
    "zoo": 62,
}  # fmt: skip

SLIDES = (
    "analcatdata_dmft", "balance-scale", "blood-transfusion-service-center", "cmc", "diabetes",
    "dresses-sales", "eucalyptus", "ilpd", "qsar-biodeg", "vehicle",
)  # fmt: skip


def parser(description: str | None) -> argparse.ArgumentParser:
    """An argument parser that has `--data-dir`."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument(
        "--data-dir", type=Path, help="holds NAME.arff or NAME.csv at any depth; else OpenML"
    )
    return arguments


def run_parts(description: str | None, *parts: Callable[[Path | None], None]) -> None:
    """Run the functions that `--part` names, or all of them. `print_copies` is the part `copies`."""
    named = {part.__name__.removeprefix("print_"): part for part in parts}
    arguments = parser(description)
    arguments.add_argument("--part", action="append", choices=named, help="all of them unless given")
    options = arguments.parse_args()
    for name in options.part or named:
        named[name](options.data_dir)


def source(name: str, data_dir: Path | None) -> str:
    """The dataset as a SOURCE for outsift."""
    if data_dir is None:
        return f"openml:{OPENML_IDS[name]}"
    for suffix in ("arff", "csv"):
        for path in sorted(data_dir.rglob(f"{name}.{suffix}")):
            return str(path)
    raise SystemExit(f"{data_dir} holds no {name}.arff or {name}.csv")


def load(name: str, data_dir: Path | None) -> tuple[pd.DataFrame, np.ndarray]:
    """The features as given, and the labels as codes from 0."""
    from outsift.data.sources import load_table

    table = load_table(source(name, data_dir))
    labels = table.frame[table.default_target or table.frame.columns[-1]]
    return table.frame.drop(columns=labels.name), pd.factorize(labels, sort=True)[0].astype(np.int64)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest wall time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def print_table(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Print a Markdown table under a heading."""
    header = list(header)
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
