"""What the slides report (P. Matonoha, "RF-OEX: Outlier factor and anomaly detection", 2021), all in percent.

These figures are only ever shown beside ours. Their pima-diabetes is OpenML's diabetes.
"""

from collections.abc import Iterable

WEIGHT_TABLES = (("111", "110", "001", "101-multi"), ("111", "001", "102", "103", "104", "112"))

# The 111 column of the first weight table.
ACCURACY = {
    "analcatdata_dmft": 19.16,
    "balance-scale": 82.11,
    "blood-transfusion-service-center": 77.47,
    "cmc": 51.2,
    "dresses-sales": 57.9,
    "eucalyptus": 55.47,
    "ilpd": 68.98,
    "diabetes": 75.49,
    "qsar-biodeg": 83.7,
    "vehicle": 70.69,
}

# OF1, OF2 and OF3: among the top 5 % of the rows, and among all. The regression uses the same eight datasets.
INFLUENCE = {
    "analcatdata_dmft": {"top": (73.08, 0.08, 26.82), "all": (56.42, 0.0, 43.56)},
    "balance-scale": {"top": (51.6, 2.65, 45.74), "all": (50.21, 0.32, 49.45)},
    "blood-transfusion-service-center": {"top": (81.85, 1.96, 16.17), "all": (66.5, 0.7, 32.78)},
    "dresses-sales": {"top": (88.34, 0.25, 11.39), "all": (67.71, 0.02, 32.25)},
    "eucalyptus": {"top": (65.69, 0.38, 33.92), "all": (42.76, 0.08, 57.15)},
    "ilpd": {"top": (84.39, 0.46, 15.13), "all": (67.93, 0.03, 32.02)},
    "diabetes": {"top": (86.93, 0.39, 12.66), "all": (73.37, 0.05, 26.57)},
    "qsar-biodeg": {"top": (94.1, 0.0, 5.89), "all": (85.9, 0.0, 14.09)},
}


def are_the_slides(names: Iterable[str]) -> bool:
    """Whether these are the slides' eight datasets, with or without their other two."""
    return set(INFLUENCE) <= set(names) <= set(ACCURACY)
