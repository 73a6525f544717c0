"""Which code produced a result."""

import functools
import hashlib
import re
from importlib.metadata import version
from pathlib import Path

VERSION = version("outsift")

_COMPUTING = ("outsift", "numba", "numpy", "pandas", "scikit-learn", "scipy")
# Not the hidden files, backups and caches that a file manager, an editor or Python leaves there.
_OWN_FILE = re.compile(r"[\w/-]+\.(py|html|css|js|svg)")


@functools.cache
def code_fingerprint() -> str:
    """Changes with the package's code and templates, and with the version of a library that computes its results."""
    digest = hashlib.sha256(repr([version(name) for name in _COMPUTING]).encode())
    package = Path(__file__).parent
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("*")):
        if _OWN_FILE.fullmatch(name):
            # Git on Windows may change the line ends.
            digest.update(name.encode() + (package / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()
