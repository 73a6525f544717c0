"""Running Weka as a peer. Needs a JDK (17 or later) and Debian's `weka`, or WEKA_JAR set to a weka.jar."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from outsift.data.encoding import FeatureMatrix

CLASSIFIERS = {
    "J48": "weka.classifiers.trees.J48",
    "JRip": "weka.classifiers.rules.JRip",
    "PART": "weka.classifiers.rules.PART",
    "SMO": "weka.classifiers.functions.SMO",
}


@dataclass(frozen=True)
class Fit:
    """One classifier at its defaults, on some rows of an ARFF file whose last column is the class."""

    table: Path
    classifier: str
    train: Sequence[int] | np.ndarray
    test: Sequence[int] | np.ndarray = ()


@dataclass(frozen=True)
class Outcome:
    """Times are the CPU time of the fitting thread, which leaves out garbage collection and the JIT."""

    fit_seconds: float
    predict_seconds: float
    size: int  # leaves or rules; 0 for SMO
    predictions: np.ndarray  # indices of the declared classes


def write_arff(path: Path, X: FeatureMatrix, labels: np.ndarray) -> Path:
    """Give Weka exactly the table that outsift sees, whatever its source. Labels are codes from 0."""
    n_levels = [*X.schema.n_levels, labels.max() + 1]
    kinds = ["{" + ",".join(map(str, range(size))) + "}" if size else "numeric" for size in n_levels]
    header = "".join(f"@attribute a{j} {kind}\n" for j, kind in enumerate(kinds))
    cells = pd.DataFrame(np.column_stack([X.values, labels]))
    rows = cells.to_csv(header=False, index=False, na_rep="?", float_format="%.17g")
    path.write_text(f"@relation table\n{header}@data\n{rows}")
    return path


def run(fits: Sequence[Fit], warm_up: Sequence[Fit] = ()) -> list[Outcome]:
    """Run `fits` one after the other in one JVM, once `warm_up` has given its JIT the same kind of work."""
    jar = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
    if not (jar.is_file() and shutil.which("java")):
        raise SystemExit(f"This needs java and {jar}. Install a JDK and Debian's weka, or set WEKA_JAR.")
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder, "fits.tsv")
        listing.write_text("".join(map(_line, [*warm_up, *fits])))
        driver = Path(__file__).with_name("WekaFits.java")
        command = ["java", "-XX:+UseSerialGC", "-Xss64m", "-cp", jar, driver, listing]
        printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    lines = [np.array(line.split(), np.int64) for line in printed.splitlines()[len(warm_up) :]]
    return [Outcome(line[0] / 1e9, line[1] / 1e9, int(line[2]), line[3:]) for line in lines]


def _line(fit: Fit) -> str:
    rows = [" ".join(map(str, own)) for own in (fit.train, fit.test)]
    return "\t".join([str(fit.table), CLASSIFIERS[fit.classifier], *rows]) + "\n"
