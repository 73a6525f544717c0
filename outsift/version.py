"""Which code produced a result."""

import functools
import hashlib
from importlib.metadata import version
from pathlib import Path

VERSION = version("outsift")


@functools.cache
def code_fingerprint() -> str:
    """Changes with any file of the package, and with the version of a library that computes its results."""
    digest = hashlib.sha256(repr([version(name) for name in _COMPUTING]).encode())
    for path in sorted(Path(__file__).parent.rglob("*.*")):
        if "__pycache__" not in path.parts:
            digest.update(path.read_bytes())
    return digest.hexdigest()


_COMPUTING = ("outsift", "numba", "numpy", "pandas", "scikit-learn", "scipy")
