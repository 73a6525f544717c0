"""The seam through which each step of the pipeline runs."""

import logging
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from outsift.threads import as_jobs, cores, run_jobs

Item = TypeVar("Item")
Result = TypeVar("Result")

logger = logging.getLogger(__name__)

# The share of a run that is done when a step starts, and what to call it meanwhile.
STARTS = {
    "score rows": (0.05, "Scoring rows"),
    "compute proximities": (0.15, "Computing proximities"),
    "compute outlier factors": (0.18, "Computing outlier factors"),
    "explain": (0.22, "Explaining the flagged rows"),
    "retrain": (0.25, "Retraining"),
    "write results": (0.85, "Writing the results"),
}


class Steps:
    """Here a step is a plain call. The flow's subclass makes it a Prefect task."""

    def __call__(self, name: str, function: Callable[..., Result], *arguments: Any) -> Result:
        if name in STARTS:
            self.progress(*STARTS[name])
        return self._run(name, lambda: function(*arguments))

    def each(self, name: str, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """One step for each item, side by side."""
        self.progress(*STARTS[name])
        return run_jobs(as_jobs(function, items), cores())

    def progress(self, done: float, doing: str) -> None:
        """Say which share of the run is done, and what happens now."""
        logger.debug(doing, extra={"done": done})

    def found(self, counts: str, examples: Sequence[str]) -> None:
        """Say what was found, while the verdict is still to come. Only `examples` quote cells."""
        self.progress(STARTS["retrain"][0], counts)
        logger.info("%s", counts)
        for example in examples:
            logger.info("  %s", example)

    def _run(self, name: str, work: Callable[[], Result]) -> Result:
        return work()


PLAIN_CALLS = Steps()
