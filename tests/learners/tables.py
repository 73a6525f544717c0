"""Small tables for the tests of J48, JRip, PART and SMO."""

import numpy as np
import pandas as pd


def weather():
    """Quinlan's fourteen days."""
    frame = pd.DataFrame(
        {
            "outlook": [{"s": "sunny", "o": "overcast", "r": "rainy"}[day] for day in "ssorrrossrsoor"],
            "temperature": [85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71],
            "humidity": [85, 90, 86, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 91],
            "windy": [day == "t" for day in "ftfffttfffttft"],
        }
    )
    return frame, np.array(["yes" if day == "y" else "no" for day in "nnyyynynyyyyyn"])


def repeated(columns, *groups):
    """A table from groups of (how many, cells..., label)."""
    frame = pd.DataFrame([row for n, *row in groups for _ in range(n)], columns=[*columns, "label"])
    return frame[list(columns)], frame["label"].to_numpy()


def mixed(seed, n=90, gaps=0.1, n_classes=3):
    """Tied numbers, levels of which one is unused, gaps, and noisy labels from 0."""
    rng = np.random.default_rng(seed)
    columns, scores = {}, rng.normal(size=(n, n_classes))
    for name, size in {"few": 2, "some": 4, "many": rng.choice([7, n // 2])}.items():
        codes = rng.integers(size, size=n)
        scores += rng.normal(size=(size, n_classes))[codes]
        columns[name] = pd.Categorical.from_codes(np.where(rng.random(n) < gaps, -1, codes), range(size + 1))
    for name, step in {"coarse": 1, "fine": 0.2}.items():
        values = np.round(rng.normal(size=n) / step) * step
        scores += 2 * np.sin(values[:, None] * rng.normal(size=n_classes))
        columns[name] = np.where(rng.random(n) < gaps, np.nan, values)
    return pd.DataFrame(columns), np.unique(scores.argmax(axis=1), return_inverse=True)[1]
