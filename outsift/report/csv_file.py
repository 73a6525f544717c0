"""outsift's own CSV files, which people open in spreadsheets."""

from pathlib import Path

import pandas as pd

from outsift.text import inert


def write_csv(frame: pd.DataFrame, path: Path, float_format: str | None = None) -> None:
    """No cell becomes a formula."""
    frame = frame.copy(deep=False)
    for name in frame.select_dtypes(exclude="number"):
        cells = [inert(cell) if isinstance(cell, str) else cell for cell in frame[name]]
        frame[name] = pd.Series(cells, frame.index, dtype=object)
    frame.to_csv(path, index=False, float_format=float_format)
