"""How outsift declares a task."""

import functools
import traceback
from collections.abc import Callable
from datetime import datetime
from typing import Any, ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE

from outsift.errors import InputError, OutsiftError
from outsift.files import replace_file
from outsift.home import home
from outsift.tasks.prefect_api import on_own_server

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def step(name: str, **options: Any) -> Callable[[Callable[Arguments, Result]], Task[Arguments, Result]]:
    """A task whose arguments and result, which hold the user's rows, Prefect neither hashes nor stores."""

    def declare(function: Callable[Arguments, Result]) -> Task[Arguments, Result]:
        @functools.wraps(function)
        def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            try:
                return function(*args, **kwargs)
            except Exception as error:
                if type(error) is OutsiftError or on_own_server():
                    raise
                withheld = _withheld(name, error)
            raise withheld  # outside the handler, so that it does not carry the first error along

        return task(name=name, cache_policy=NO_CACHE, persist_result=False, **options)(guarded)

    return declare


def _withheld(name: str, error: Exception) -> OutsiftError:
    """An error's text can quote cells, and Prefect would send it to the team's server. Keep it here."""
    path = home() / "errors" / f"{datetime.now():%Y%m%d-%H%M%S-%f}.txt"
    replace_file(path, f"{error}\n\n{''.join(traceback.format_exception(error))}".encode())
    kind = InputError if isinstance(error, InputError) else OutsiftError
    return kind(
        f"The step '{name}' failed with {type(error).__name__}. Its message may quote cells, so it is in {path}."
    )
