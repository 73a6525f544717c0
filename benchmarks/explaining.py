"""What reasons, the report and the sheet add to a run, and whether reasons name the columns that matter."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import load, parser, print_table, seconds
from benchmarks.isolated import run_command
from outsift import audit, explain_rows
from outsift.explain.base import with_reasons
from outsift.report.page import report_page
from outsift.report.sheet import review_sheet

RULES = {
    "a > 0.4 and b < 0.7": lambda a, b: (a > 0.4) & (b < 0.7),
    "a > 0.7 or b < 0.3": lambda a, b: (a > 0.7) | (b < 0.3),
    "a + b > 1": lambda a, b: a + b > 1,
    "exactly one of a, b > 0.5": lambda a, b: (a > 0.5) ^ (b > 0.5),
}
SIZES = (300, 1000, 3000)


def clean(file: Path, out: Path) -> float:
    command = [sys.executable, "-m", "outsift", "clean", file, "--target", "label", "--out", out]
    return run_command(command, file.parent, {"OUTSIFT_HOME": str(file.parent / "home")})[0]


def cost(file: Path) -> list[str]:
    """Time the whole command at its defaults, and then its three parts alone, in this process."""
    whole = clean(file, file.with_suffix(""))
    result = audit(file, "label")
    run, summary = result.outcome, result.summary
    parts = [
        seconds(lambda: with_reasons(run.flags, replace(run.fitted.explainer))),
        seconds(lambda: report_page(run.given, run.reference.rows, run.findings, summary)),
        seconds(lambda: review_sheet(run.given, run.findings)),
    ]
    size = (file.with_suffix("") / "report.html").stat().st_size
    return [
        f"{summary.n_flagged:,}",
        *(f"{time:.2f}" for time in (whole, *parts)),
        f"{sum(parts) / (whole - sum(parts)):.1%}",
        f"{size / 1000:.0f} kB",
    ]


def on_true_columns(rule, n: int, seed: int) -> float:
    """The share of planted errors whose rule uses only the 2 of 20 columns that decide the label."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((n, 20))).add_prefix("c")
    a, b = rng.choice(frame.columns, 2, replace=False)
    planted = rng.choice(n, n // 20, replace=False)
    label = rule(frame[a], frame[b]) ^ frame.index.isin(planted)
    explained = explain_rows(frame.assign(label=label), "label", planted)
    return float(np.mean([set(why.rule.columns) <= {a, b} for why in explained]))


def main() -> None:
    features, labels = load("adult", parser(__doc__).parse_args().data_dir)
    flipped = labels ^ (np.random.default_rng(0).random(len(labels)) < 0.1)
    tables = {"warm-up": labels[:500], "adult": labels, "adult, 10 % flipped": flipped}
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for i, (name, own) in enumerate(tables.items()):
            features[: len(own)].assign(label=own).to_csv(file := Path(folder, f"table{i}.csv"), index=False)
            if name == "warm-up":  # creates the databases and compiles the kernels, which would pad the run
                clean(file, file.with_suffix(""))
            else:
                rows.append([name, *cost(file)])
    header = ["Table", "Flagged", "Whole run", "Reasons", "Report", "Sheet", "Added", "report.html"]
    print_table("Seconds of a default `outsift clean`", header, rows)
    print_table(
        "Planted errors (5 %) whose rule uses only the true 2 of 20 columns, mean of 3 seeds",
        ["True rule", *(f"{n:,} rows" for n in SIZES)],
        (
            [
                name,
                *(
                    f"{np.mean([on_true_columns(rule, n, 100 + seed) for seed in range(3)]):.0%}"
                    for n in SIZES
                ),
            ]
            for name, rule in RULES.items()
        ),
    )


if __name__ == "__main__":
    main()
