"""The one way in which outsift compiles a function.

Kernels are serial and release the GIL, and `outsift.threads` spreads them over the cores: numba's own
parallel layer aborts when two threads enter it, and does not survive a fork. numba's cache watches only the
file that defines a kernel, so after editing a kernel that another file calls, delete `__pycache__`.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

logger = logging.getLogger(__name__)


class _QuickCache(FunctionCache):
    """numba's own loads the whole compiler first, which takes longer than all the kernels of a small table's run.

    Compiled code needs only the runtime, as long as it uses arrays and numbers, and no set, dict or string.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. Division by zero follows NumPy and does not raise."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    dispatcher._cache = _QuickCache(function)
    return cast(Function, dispatcher)


def inline_kernel(function: Function) -> Function:
    """A small kernel for hot loops, pasted into its callers so that passing arrays costs nothing."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def inner_kernel(function: Function) -> Function:
    """A kernel without wrappers or reference counts, which compiles in about half the time of `kernel`.

    It cannot allocate or return an array, and its code is cached as part of its callers'. Called from
    Python, it runs as plain Python.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False, "error_model": "numpy"}
    return cast(Function, numba.extending.register_jitable(**options)(function))


def _popcount(typing_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), emit


# The number of set bits in a uint64, as one instruction. For use inside kernels.
popcount: Callable[[Any], int] = intrinsic(_popcount)


class _CompileNotice(event.Listener):
    """Explains the wait, once, when a kernel is not in the cache."""

    said = False

    def on_start(self, started: Any) -> None:
        if not self.said and str(started.data["dispatcher"].py_func.__module__).startswith("outsift."):
            self.said = True
            logger.info(
                "Compiling outsift's kernels. Each is compiled once per installation, when it is first needed."
            )

    def on_end(self, ended: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _CompileNotice())
