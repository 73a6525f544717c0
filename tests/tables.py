"""Generated tables with known faults."""

import numpy as np
import pandas as pd


def blobs(n=300, noise=0.0, seed=0, gap=6.0, width=4):
    """Two classes, `gap` deviations apart. Returns the table, with its `label` column, and the flipped rows."""
    rng = np.random.default_rng(seed)
    truth = np.arange(n) % 2
    values = rng.normal(size=(n, width))
    values[:, :2] += gap / np.sqrt(2) * truth[:, None]
    flipped = np.sort(rng.choice(n, round(noise * n), replace=False))
    labels = truth.copy()
    labels[flipped] ^= 1
    frame = pd.DataFrame(values.round(4), columns=[f"x{j}" for j in range(width)])
    return frame.assign(label=np.array(["no", "yes"])[labels]), flipped


def random_labels(n=600, minority=0.5, seed=0):
    """Features that say nothing about the label."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 6)), columns=list("abcdef"))
    return frame.assign(label=np.where(rng.random(n) < minority, "yes", "no"))


def outcomes(seed=0, n=800):
    """Every label is true: the columns set the odds of an event, and chance does the rest."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 4)).round(3), columns=list("abcd"))
    risk = 1.5 * frame.a + frame.b * (frame.c > 0) - 1.2
    return frame.assign(label=np.where(risk + rng.logistic(size=n) > 0, "left", "stayed"))


def one_way_exceptions(seed=0, n=1000):
    """Every label is true: no guest has loyalty points, and one member in seven has none either."""
    rng = np.random.default_rng(seed)
    member = rng.random(n) < 0.6
    frame = pd.DataFrame({"spent": rng.lognormal(3, 0.4, n).round(2), "items": rng.integers(1, 9, n)})
    points = np.where(member & (rng.random(n) > 1 / 7), frame.spent * rng.uniform(1, 2, n), 0)
    return frame.assign(points=points.round(1), label=np.where(member, "member", "guest"))


def prices(n=400, noise=0.0, seed=0):
    """Prices that follow from the area and the district. Returns the table, and the rows with a slip of ten."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"area": rng.uniform(30, 200, n).round(1), "district": rng.choice(["east", "west"], n)}
    )
    frame["age"] = rng.integers(1, 90, n)
    price = frame.area * np.where(frame.district == "west", 4100, 2500) * rng.lognormal(0, 0.08, n)
    slipped = np.sort(rng.choice(n, round(noise * n), replace=False))
    price[slipped] *= rng.choice([0.1, 10], len(slipped))
    return frame.assign(price=price.round()), slipped
