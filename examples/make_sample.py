"""Write a table to try outsift on: the Wisconsin breast cancer data that scikit-learn bundles, with wrong labels.

The data is by Wolberg, Street and Mangasarian. Usage: python examples/make_sample.py FILE
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer

data, path = load_breast_cancer(as_frame=True), Path(sys.argv[1])
labels = data.target.to_numpy(copy=True)
flipped = np.random.default_rng(0).choice(len(labels), round(0.08 * len(labels)), replace=False)
labels[flipped] ^= 1
path.parent.mkdir(parents=True, exist_ok=True)
data.data.assign(diagnosis=data.target_names[labels]).to_csv(path, index=False)
print(f"{path} has {len(labels)} rows, of which {len(flipped)} were given the wrong diagnosis.")
