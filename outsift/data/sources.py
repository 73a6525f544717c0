"""From a SOURCE, as the user typed it, to a table."""

import hashlib
from pathlib import Path

import pandas as pd

from outsift.config.table import ReadOptions
from outsift.data.table import Table
from outsift.errors import InputError


class _FrameRows:
    suffix = ".csv"

    def __init__(self, frame):
        self.frame = frame

    def cells(self, rows):
        return self.frame.iloc[rows].astype("str").fillna("")

    def write(self, path, rows, target, relabels):
        frame = self.frame.copy()
        frame.loc[list(relabels), target] = self.frame[target].iloc[list(relabels.values())].to_numpy()
        frame.iloc[rows].to_csv(path, index=False)


def load_table(source: str, options: ReadOptions | None = None) -> Table:
    """Read a file or `sklearn:NAME`."""
    if source.startswith("sklearn:"):
        from sklearn import datasets

        bunch = getattr(datasets, f"load_{source[8:]}")(as_frame=True)
        frame = bunch.data.assign(target=pd.Categorical.from_codes(bunch.target, list(map(str, bunch.target_names))))
        digest = hashlib.sha256(frame.to_csv().encode()).hexdigest()
        return Table(source[8:], frame, digest, _FrameRows(frame), "target")
    path = Path(source)
    if not path.is_file():
        raise InputError(f"There is no file {source}.")
    target = ""
    if path.suffix == ".arff":
        from outsift.data.formats.arff import parse

        frame = parse(path.read_text(errors="replace"), path.name)[0]
        target = frame.columns[-1]
    else:
        frame = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    return Table(path.stem, frame, hashlib.sha256(path.read_bytes()).hexdigest(), _FrameRows(frame), target)
