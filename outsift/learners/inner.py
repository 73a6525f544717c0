"""Compiling the functions that only other kernels call."""

from typing import cast

import numba

from outsift.kernels import Function


def inner_kernel(function: Function) -> Function:
    """A kernel without wrappers or reference counts, which compiles in about half the time of `kernel`.

    It cannot allocate or return an array, and its code is cached as part of its callers'. Called from
    Python, it runs as plain Python.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}
    return cast(Function, numba.extending.register_jitable(**options)(function))
