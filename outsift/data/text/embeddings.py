"""Which columns are embeddings."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from outsift.data.prepared import Column
from outsift.data.text.cells import holds_lists, read_points
from outsift.data.text.derived import Encoded
from outsift.data.text.encoders import EmbeddingEncoder
from outsift.errors import InputError
from outsift.naming import setting


def read_embeddings(
    frame: pd.DataFrame, stated: Sequence[str], free: Iterable[str]
) -> tuple[dict[str, Encoded], dict[str, Column]]:
    """The `stated` columns, of which those of numbers are one embedding, and the `free` ones that hold equal lists."""
    numbers = tuple(name for name in stated if frame[name].dtype.kind in "iuf")
    candidates = [(name,) for name in stated if name not in numbers] + ([numbers] if numbers else [])
    no_numbers = {name for name, dtype in frame.dtypes.items() if dtype.kind == "O"}
    candidates += [(name,) for name in free if name in no_numbers and holds_lists(frame[name])]
    encoded, columns = {}, dict[str, Column]()
    for own in candidates:
        try:
            found = _encoded(frame, own)
        except InputError:
            if own[0] in stated:
                raise
            continue
        encoded[own[0] if len(own) == 1 else f"{own[0]} to {own[-1]}"] = found[0]
        columns |= dict.fromkeys(own, found[1])
    return encoded, columns


def _encoded(frame: pd.DataFrame, columns: tuple[str, ...]) -> tuple[Encoded, Column]:
    points = read_points(frame, columns)
    filled = points[~np.isnan(points[:, 0])]
    if not (filled != filled[:1]).any():
        raise InputError(
            f"{columns[0]!r} is given as {setting('embeddings')}, but no two rows differ in it. Check the export."
        )
    gaps = f", {len(points) - len(filled):,} empty" if len(filled) < len(points) else ""
    encoded = Encoded.of_points(points, EmbeddingEncoder.fit(columns, points))
    return encoded, Column("embedding", f"{points.shape[1]:,} numbers a row{gaps}")
