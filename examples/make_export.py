"""Write a packhouse's weekly export of graded apples, as untidy as real ones are. Every value is generated.

Usage: python examples/make_export.py WEEK FILE
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

FIRST_DAY = pd.Timestamp("2026-09-14")
FIRST_ROWS, WEEKLY_ROWS = 900, 200
USUAL_DIAMETER = {"Braeburn": 72, "Elstar": 68, "Gala": 66, "Jonagold": 78}  # mm
GRADES = np.array(["Extra", "Standard", "Juice"])
MISGRADED_SHARE = 0.05
WEEK_OF_NEW_SCALES = 3  # from then on, weights are in kilograms


def samples(week: int, rng: np.random.Generator) -> pd.DataFrame:
    n = FIRST_ROWS if week == 1 else WEEKLY_ROWS
    variety = pd.Series(rng.choice(list(USUAL_DIAMETER), n))
    quality = rng.choice(len(GRADES), n, p=[0.35, 0.45, 0.2])
    diameter = rng.normal(variety.map(USUAL_DIAMETER) - 3 * quality, 4)
    days = pd.to_timedelta(7 * (week - 1) + np.sort(rng.integers(5, size=n)), unit="D")
    return pd.DataFrame(
        {
            "Sample ID": [f"W{week}-{number:04}" for number in range(1, n + 1)],
            "Delivered": (FIRST_DAY + days).strftime("%d.%m.%Y"),
            "Variety": variety,
            "Diameter": diameter.round(1),
            "Weight": (0.00045 * diameter**3 * rng.normal(1, 0.03, n)).round(),
            "Firmness": rng.normal(8 - 1.2 * quality, 0.5).round(1),
            "Blemish": [f"{share:.0f} %" for share in rng.gamma(2 + 9 * quality**1.5, 0.8)],
            "Grade": GRADES[quality],
        }
    )


def spoilt(table: pd.DataFrame, week: int, rng: np.random.Generator) -> pd.DataFrame:
    def some(count: int) -> np.ndarray:
        return rng.choice(len(table), count, replace=False)

    for row in some(round(MISGRADED_SHARE * len(table))):
        table.loc[row, "Grade"] = rng.choice(GRADES[table.loc[row, "Grade"] != GRADES])
    table.loc[some(8), "Grade"] = table["Grade"].str.lower()
    table.loc[some(2), "Variety"] = table["Variety"].str.replace("a", "aa")
    table.loc[some(1), "Diameter"] *= 10
    table.loc[some(3), "Firmness"] = -999
    table.loc[some(6), "Blemish"] = "n/a"
    if week >= WEEK_OF_NEW_SCALES:
        table["Weight"] /= 1000
    return table


if __name__ == "__main__":
    week, path = int(sys.argv[1]), Path(sys.argv[2])
    rng = np.random.default_rng(week)
    table = spoilt(samples(week, rng), week, rng)
    rows = table.to_csv(sep=";", decimal=",", float_format="%g", index=False, lineterminator="\n")
    path.write_text(f"Intake samples, week {week}\n\n{rows}", encoding="utf-8")
    print(f"{path} has the {len(table)} samples of week {week}.")
