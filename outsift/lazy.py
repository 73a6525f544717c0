"""Names that a package offers without importing them, since scikit-learn and Prefect each take a second."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from outsift.garbage import importing


def on_first_use(package: str, **modules: str) -> Callable[[str], Any]:
    """A `__getattr__` for `package`. Each keyword is a name, and its value the module below it that has the name."""

    def find(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        with importing():
            found = getattr(import_module(f"{package}.{modules[name]}"), name)
        setattr(sys.modules[package], name, found)
        return found

    return find
